"""The window's frame, which knows nothing of what is open in it."""
