"""Scoring and comparing saved models."""
