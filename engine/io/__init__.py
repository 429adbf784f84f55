"""Reading the files that labs have."""
