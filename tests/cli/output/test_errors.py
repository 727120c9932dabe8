from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

from mofin.cli.invocation import command
from mofin.core import UnknownNameError


def printed(error):
    """What a command with a few flags says of an error."""

    @command
    def fail(
        half_spread: float = 0.0,
        venue: str = "",
        smart: bool = True,
    ):
        raise error

    @command
    def other(dry_run: Annotated[bool, typer.Option("--dry-run")] = False, lot_size: int = 1): ...

    app = typer.Typer()
    app.command()(fail)
    app.command()(other)
    result = CliRunner().invoke(app, ["fail"], catch_exceptions=False)
    assert result.exit_code == 2
    return result.stderr.removeprefix("Error: ").strip()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("half_spread must be above zero.", "--half-spread must be above zero."),
        ("Lower half_spread.", "Lower --half-spread."),
        ('Pass venue="New York".', "Pass --venue 'New York'."),
        ("Try smart=False.", "Try --no-smart."),
        ("Run the other with dry_run=True.", "Run the other with --dry-run."),
        ("Unknown until half_spread is given.", "Unknown until --half-spread is given."),
    ],
)
def test_keywords_become_the_command_s_flags(message, shown):
    assert printed(ValueError(message)) == shown


@pytest.mark.parametrize(
    "message",
    [
        "lot_size is too large.",
        'Pass broker="none", or cache=False.',
        "The venue is closed.",
        "There is no half_spread.csv, and no 'half_spread'.",
    ],
)
def test_other_words_stay(message):
    assert printed(ValueError(message)) == message


def test_a_list_of_names_to_type_stays():
    message = "Choose from half_spread, venue."
    assert printed(UnknownNameError(message)) == message


def test_a_fault_of_the_program_is_not_passed_off_as_a_mistake():
    with pytest.raises(KeyError):
        printed(KeyError("half_spread"))
