"""X-rays and photos."""
