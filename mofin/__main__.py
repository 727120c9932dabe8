"""`python -m mofin` runs the command line."""

from mofin.cli import main

if __name__ == "__main__":
    main()
