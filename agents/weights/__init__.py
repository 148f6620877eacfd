"""The shipped weights, and the format that they and users' own are kept in."""
