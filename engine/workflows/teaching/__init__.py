"""From labelled specimens to a validated model."""
