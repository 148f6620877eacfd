"""The network that predicts how a print continues across a seam, and its training."""
