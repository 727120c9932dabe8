"""What an index holds by date: its members, and a benchmark's weights."""
