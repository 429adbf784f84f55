"""Building blocks for every panel."""
