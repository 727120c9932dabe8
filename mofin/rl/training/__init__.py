"""What every way of learning shares: the split of the bars, evaluation and early stopping."""
