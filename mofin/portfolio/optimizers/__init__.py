"""The exact solvers and the searches that find the weights along a frontier."""
