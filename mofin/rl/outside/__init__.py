"""Models that other libraries trained on the environments, as strategies."""
