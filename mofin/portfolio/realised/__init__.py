"""A frontier walked forward: its points, their promises, and what came of them."""
