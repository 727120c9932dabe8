"""What commands print: text for a terminal, JSON for a program, and errors."""
