"""Labelling as you go: what is alike, what to label next, and what the labels so far suggest."""
