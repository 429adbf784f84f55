"""Studies of how shapes vary: between specimens, between groups and with size."""
