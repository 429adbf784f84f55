"""Each fits plain arrays, and scores from them."""
