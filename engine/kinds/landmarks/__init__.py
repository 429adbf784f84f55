"""Landmark shapes."""
