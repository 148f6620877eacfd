"""What a comparison prints and writes: tables, a gallery and a page."""
