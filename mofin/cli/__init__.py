"""The `mofin` command. Commands import what they need when they run, so that help is instant."""

from mofin.cli._app import app, main

__all__ = ["app", "main"]
