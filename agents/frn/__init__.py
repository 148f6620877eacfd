"""The Fragment Relation Network."""
