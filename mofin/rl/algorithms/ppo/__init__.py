"""PPO with a critic for each objective, and balanced policy gradients."""
