"""Measuring the specimens of any kind, and saving those that were cut from trays."""
