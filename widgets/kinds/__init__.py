"""Each kind's viewer and result pages."""
