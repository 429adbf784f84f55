"""The widgets of the Label step."""
