"""From a strategy and a real account to the orders to send next."""
