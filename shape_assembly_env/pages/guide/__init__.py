"""One page that shows a person at the table where each piece goes."""
