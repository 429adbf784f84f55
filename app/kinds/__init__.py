"""What the window does differently for each kind of specimen."""
