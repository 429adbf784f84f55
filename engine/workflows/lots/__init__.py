"""From a day's files to a sorted lot."""
