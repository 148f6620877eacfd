"""Assemblies as animations, as pictures and in a window. Only `window` imports pygame."""
