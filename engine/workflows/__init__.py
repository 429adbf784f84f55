"""Whole jobs on a project. The window, the commands and the API all call these."""
