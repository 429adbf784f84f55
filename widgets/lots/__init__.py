"""A lot's panels."""
