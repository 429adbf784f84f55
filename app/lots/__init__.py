"""The window while a lot is open."""
