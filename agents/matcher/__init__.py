"""The network that says which points of outlines belong together, and its training."""
