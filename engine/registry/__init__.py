"""What a kind of specimen registers, and where shared code finds it."""
