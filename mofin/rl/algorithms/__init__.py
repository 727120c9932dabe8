"""The ways of learning, and the torch and Stable-Baselines3 code that they share."""
