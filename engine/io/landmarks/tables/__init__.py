"""Landmarks in CSV, Excel and other tables."""
