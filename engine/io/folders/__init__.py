"""What a folder holds as a whole: slices, what a scanner left beside them, and files of other sorts."""
