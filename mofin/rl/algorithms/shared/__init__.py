"""Policies whose weights are shared across assets, learnt by "direct" or by PPO."""
