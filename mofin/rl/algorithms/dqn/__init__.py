"""A DQN that is conditioned on the preference and the discount."""
