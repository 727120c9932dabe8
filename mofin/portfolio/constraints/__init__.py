"""What a portfolio may hold, and the forms of that which optimizers take."""
