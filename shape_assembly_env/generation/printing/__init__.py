"""Pictures on the target, and from them the fragments' faces."""
