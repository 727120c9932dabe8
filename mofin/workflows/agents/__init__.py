"""Agents with what judges them: other seeds, and static portfolios. These need the extra `rl`."""
