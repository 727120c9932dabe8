"""Exact frontiers of one linear objective against one convex risk."""
