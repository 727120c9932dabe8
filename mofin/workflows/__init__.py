"""Jobs that join several of portfolios, pairs, agents, tuning and bandits."""
