"""Finding the separate objects in one picture or scan."""
