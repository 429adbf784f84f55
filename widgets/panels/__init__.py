"""Panels and pages that stand alone."""
