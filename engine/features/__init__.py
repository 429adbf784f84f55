"""Turning specimens into descriptors."""
