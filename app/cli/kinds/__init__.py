"""The commands that belong to one kind of specimen."""
