"""How well each fragment fits at each pixel, and a beam search over any scorer. Pixels only."""
