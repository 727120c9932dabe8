"""What every other package leans on: errors, limits, argument checks and safe saving."""
