"""A user's mistake as a short message, in which the library's keywords have become flags."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from mofin.cli.output.terminal import print_error
from mofin.core import MofinError, UnknownNameError

_EXIT_STATUS = 2

# The three ways in which Python names a keyword: missing="drop", in_sample=True and max_weight.
# Without its underscore, a keyword alone could not be told from a word.
_KEYWORD_WITH_TEXT = re.compile(r"""\b(\w+)=["']([^"']*)["']""")
_KEYWORD_WITH_BOOL = re.compile(r"\b\w+=(?:True|False)\b")
_KEYWORD_ALONE = re.compile(r"(?<!\S)\w+_\w+(?=[.,]?(?:\s|$))")


@contextmanager
def reporting_mistakes(context: typer.Context) -> Iterator[None]:
    """Turn a user's mistake into a short message and exit status 2.

    Args:
        context: That of the running command, whose flags the message names.
    """
    try:
        yield
    except BrokenPipeError:
        raise
    except (MofinError, ValueError, OSError) as error:
        print_error(_with_flags(error, context))
        raise typer.Exit(_EXIT_STATUS) from error


def _with_flags(error: Exception, context: typer.Context) -> str:
    """An error's message, with each keyword that is an option written as its flag."""
    flags = {option.name: option.opts[0] for option in _options_of(context.command)}
    # Advice may be about another command, as when an agent must be trained differently.
    switches = _switches_of(context.find_root().command)

    def with_text(match: re.Match[str]) -> str:
        keyword, text = match.groups()
        return f"{flags[keyword]} {shlex.quote(text)}" if keyword in flags else match[0]

    message = _KEYWORD_WITH_TEXT.sub(with_text, str(error))
    if not isinstance(error, UnknownNameError):  # that lists names to type as they are
        message = _KEYWORD_ALONE.sub(lambda match: flags.get(match[0], match[0]), message)
    return _KEYWORD_WITH_BOOL.sub(lambda match: switches.get(match[0], match[0]), message)


def _options_of(command: Any) -> list[Any]:
    return [parameter for parameter in command.params if parameter.param_type_name == "option"]


def _switches_of(command: Any) -> dict[str, str]:
    """The switches of a command and of those under it, by the keyword that each stands for."""
    switches: dict[str, str] = {}
    for subcommand in getattr(command, "commands", {}).values():
        switches |= _switches_of(subcommand)
    for option in _options_of(command):
        if option.is_flag:
            switches[f"{option.name}=True"] = option.opts[0]
        if option.secondary_opts:
            switches[f"{option.name}=False"] = option.secondary_opts[0]
    return switches
