"""The hazelnut paper's search for the best crop."""
