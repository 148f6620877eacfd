"""What the single and the vector environment share: settings, puzzles, boards and spaces."""
