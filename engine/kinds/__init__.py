"""Each kind's mathematics, and its registration in `kind.py`."""
