"""Pictures and volumes: one module for each format."""
