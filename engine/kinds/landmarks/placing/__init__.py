"""Placing landmarks on photos, by hand and automatically."""
