"""Plots and picture canvases."""
