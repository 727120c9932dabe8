"""The commands under `mofin pairs`."""
