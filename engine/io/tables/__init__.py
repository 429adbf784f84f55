"""Text files and sheets."""
