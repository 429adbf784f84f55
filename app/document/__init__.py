"""The open project, and keeping it on disk."""
