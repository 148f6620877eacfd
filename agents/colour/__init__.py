"""The network that foresees how a print goes on across a seam, and its training."""
