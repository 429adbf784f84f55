"""The pretrained network, DINOv2-small: its weights, its graph, and what it sees in a picture."""
