"""What a strategy is, what it may see and answer, and the plain ones."""
