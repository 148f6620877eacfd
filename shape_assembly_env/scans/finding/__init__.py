"""Which pixels of a page are pieces. `findings` drives the other modules."""
