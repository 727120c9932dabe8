"""Trading as a reinforcement-learning problem: observations, actions, rewards and accounts."""
