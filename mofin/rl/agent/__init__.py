"""A trained agent: its networks, how it trades and how it is saved. None of it needs torch."""
