"""The pages of results that every kind has."""
