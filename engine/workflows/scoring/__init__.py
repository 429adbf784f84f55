"""Scoring saved models on specimens that they were not taught with."""
