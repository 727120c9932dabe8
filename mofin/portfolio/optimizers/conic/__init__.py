"""Convex programs with limits on risks, impact or a factor model, which are no QP or LP."""
