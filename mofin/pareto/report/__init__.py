"""A front as text, figures and a page."""
