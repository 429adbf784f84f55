"""The scale, the ruler and the table of measurements."""
