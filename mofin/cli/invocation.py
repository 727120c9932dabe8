"""How a function becomes a command, and what it is told about its own invocation."""

import dataclasses
import functools
import inspect
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from mofin.cli.destination import check_destinations, save_elsewhere
from mofin.cli.options.common import Explain, Json, Out, flag_of
from mofin.cli.options.data import DataOptions
from mofin.cli.options.side_files import spelling_from
from mofin.cli.output.errors import reporting_mistakes
from mofin.cli.output.terminal import explaining
from mofin.core import DataWarning, MofinError, cluster

if TYPE_CHECKING:
    from mofin.market import Market
    from mofin.workflows import RunRecord

_CONTEXT = Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
_OUTPUT_FLAGS = (
    Parameter("out", Parameter.KEYWORD_ONLY, default=None, annotation=Out),
    Parameter("json", Parameter.KEYWORD_ONLY, default=False, annotation=Json),
    Parameter("explain", Parameter.KEYWORD_ONLY, default=False, annotation=Explain),
)
_OF_THIS_RUN_ALONE = ("end", "refresh")


@dataclass(frozen=True)
class Invocation:
    """One use of a command. A command that takes this has --out, --json and --explain.

    Attributes:
        command: Its name, such as "pairs scan".
        arguments: Every other argument and flag as typed or by default, by the flag's name.
        out: The folder to save the run in, if any.
        json: Whether to print JSON in place of tables.
        data: How its prices are read, if it has the data options.
        followed_run: The folder of the saved run that it follows, if any.
        typed: The names of the arguments and flags that were typed, even at their defaults.
        failures: Why the run is not saved in `out`. The command prints, and then ends with that.
    """

    command: str
    arguments: Mapping[str, Any]
    out: Path | None
    json: bool
    data: DataOptions | None
    followed_run: Path | None = None
    typed: frozenset[str] = frozenset()
    failures: list[str] = field(default_factory=list)

    @property
    def seed(self) -> int:
        """--seed, or 0 for a command that draws nothing."""
        return int(self.arguments.get("seed", 0))

    def save(self, write: Callable[[Path], Path]) -> Path | None:
        """Return the page of the saved run, or None if it is not saved.

        If --out fails after all, the work is not lost: it is saved in a new folder.

        Args:
            write: Saves the run in a folder, and returns the path of its page.
        """
        if self.out is None:
            return None
        try:
            return write(self.out)
        except (OSError, MofinError) as error:
            page = save_elsewhere(write, beside=self.out)
            outcome = "It could not be saved anywhere else either."
            if page is not None:
                outcome = f"The run is saved in {page.parent} instead."
            reason = str(error).removesuffix(".")
            self.failures.append(f"Saving in {self.out} failed: {reason}. {outcome}")
            return page

    def record(self, market: "Market | None") -> "RunRecord":
        """Return the record of how the run was made.

        Args:
            market: The prices that it used, if any.
        """
        from mofin.workflows import RunRecord

        record = RunRecord.of(
            market,
            self.arguments,
            seed=self.seed,
            command=self.command,
            data_settings=None if self.data is None else self.data.settings(),
            followed_run=self.followed_run,
        )
        return dataclasses.replace(record, price_arguments=self._price_arguments())

    def _price_arguments(self) -> tuple[str, ...]:
        """The sources as they were typed, with the flags that say how to read them."""
        if self.data is not None and self.data.reads_returns:
            return ()  # they hold no price to size an order by
        words = list(self.arguments.get("sources") or ())
        names = [*(flag.name for flag in _fields_of(DataOptions)), "features"]
        for name in names:
            if name not in self.typed or name in _OF_THIS_RUN_ALONE:
                continue
            given = self.arguments[name]
            for value in given if isinstance(given, list | tuple) else [given]:
                flag = flag_of(name, value)
                words += [flag] if isinstance(value, bool) else [flag, str(value)]
        return tuple(words)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Return a function as a command for typer.

    The command checks where it will save before it does any work, runs connected to any --cluster,
    and reports a user's mistake in a line.

    Args:
        function: Its parameters are typer's arguments and options; or a dataclass, whose fields
            become options, so that a group is declared once; or the `Invocation`.
    """
    own: dict[str, Parameter] = {}
    groups: dict[str, Any] = {}
    invocation_name = None
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.annotation is Invocation:
            invocation_name = name
        elif dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
        else:
            own[name] = parameter.replace(kind=Parameter.KEYWORD_ONLY)

    @functools.wraps(function)
    def run(context: typer.Context, **values: Any) -> None:
        with reporting_mistakes(context), warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # every command prints the same as a note
            gathered = {group: _gather(group, values) for group in groups.values()}
            keywords = {name: values[name] for name in own}
            keywords |= {name: gathered[group] for name, group in groups.items()}
            failures: list[str] = []
            if invocation_name is not None:
                invocation = _invocation(context, values, gathered.get(DataOptions))
                check_destinations(invocation.command, invocation.arguments, invocation.out)
                keywords[invocation_name] = invocation
                failures = invocation.failures
            tickers = functools.partial(_tickers, gathered.get(DataOptions), values.get("sources"))
            with (
                cluster.connected(values.get("cluster")),
                spelling_from(tickers),
                explaining(values.get("explain", False)),
            ):
                function(**keywords)
            if failures:
                raise MofinError(" ".join(failures))

    parameters = [_CONTEXT, *own.values()]
    if invocation_name is not None:
        parameters += [flag for flag in _OUTPUT_FLAGS if flag.name not in own]
    for group in groups.values():
        parameters += _fields_of(group)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _tickers(data: DataOptions | None, sources: list[str] | None) -> list[str] | None:
    """Those of a command's prices. If they cannot be read, the command itself will say why."""
    with suppress(MofinError, ValueError, OSError):
        return data.market(sources).tickers if data and sources else None
    return None


def _fields_of(group: type) -> list[Parameter]:
    parameters = inspect.signature(group).parameters.values()
    return [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]


def _gather(group: type, values: Mapping[str, Any]) -> Any:
    return group(**{flag.name: values[flag.name] for flag in _fields_of(group)})


def _invocation(context: Any, values: Mapping[str, Any], data: DataOptions | None) -> Invocation:
    typed = frozenset(
        name for name in values if context.get_parameter_source(name).name != "DEFAULT"
    )
    names: list[str] = []
    while context.parent is not None:
        names.insert(0, context.info_name)
        context = context.parent
    # A field ends in "_" where its flag's name is taken.
    arguments = {name.removesuffix("_"): value for name, value in values.items()}
    out = arguments.pop("out")
    json = arguments.pop("json")
    del arguments["explain"]
    return Invocation(" ".join(names), arguments, out, json, data, typed=typed)
