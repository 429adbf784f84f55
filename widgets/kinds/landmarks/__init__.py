"""Views of landmark shapes."""
