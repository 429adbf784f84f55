"""The window while a project is open."""
