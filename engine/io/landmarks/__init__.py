"""Landmark files: one module for each format."""
