"""Cuts, damage and wear as kernels, for targets of one outline that are about one unit across."""
