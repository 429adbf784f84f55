"""Views of x-rays and photos."""
