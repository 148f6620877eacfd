"""FRN on overlap and contact maps: the strongest agent here that sees only pixels."""
