"""Trays and scans of many specimens: their outlines, and the tools that select and correct them."""
