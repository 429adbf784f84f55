"""The pages of the studies of shape."""
