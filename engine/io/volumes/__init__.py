"""The formats that keep a volume and its geometry in one file, or in a header and a data file."""
