"""Sample prices. README.md beside this file gives their sources and terms."""
