"""Finding baskets in a window of prices, and testing them on later bars."""
