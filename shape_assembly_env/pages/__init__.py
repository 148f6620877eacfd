"""Pages that need no other file: the guide to an answer, and the report of a comparison."""
