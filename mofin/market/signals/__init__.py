"""A user's own numbers by date and ticker, as they were known at each bar."""
