"""The exact search: for fragments that fill a known target, edge against edge."""
