"""What a user can say to settle how a file is read."""

from dataclasses import dataclass
from zoneinfo import available_timezones

from mofin.core import checks

# In place of a column's name: every column is a ticker.
ALL_TICKERS = "*"
# What holds for every file from one source, and so is remembered by a saved run.
LAYOUT_OPTIONS = (
    "column",
    "ticker_column",
    "date_column",
    "date_format",
    "timezone",
    "decimal",
    "sheet",
    "adjust",
)


@dataclass(frozen=True)
class ValueKind:
    """What the numbers in a table are.

    Attributes:
        name: What users pass as `kind`.
        is_return: Whether they are returns, to be compounded into prices.
        in_percent: Whether 5 means 5%.
    """

    name: str
    is_return: bool = False
    in_percent: bool = False


@dataclass(frozen=True)
class RepeatRule:
    """What to do about a date that has different values.

    Attributes:
        refuses: Whether that is an error.
        keeps_last: Whether the last value wins. Otherwise the first does.
        drops: Whether the value counts as missing.
    """

    refuses: bool = False
    keeps_last: bool = False
    drops: bool = False


@dataclass(frozen=True)
class AdjustRule:
    """What to do with columns of splits and dividends beside plain closes.

    Attributes:
        name: What users pass as `adjust`.
        applies: Whether the closes may be adjusted by them.
        weighs_evidence: Whether that is only where the closes are seen to need it.
        expects_quoted: Whether the table's labels are those of a source that adjusts no close.
    """

    name: str
    applies: bool = True
    weighs_evidence: bool = False
    expects_quoted: bool = False


ADJUST_RULES = {
    "auto": AdjustRule("auto", weighs_evidence=True),
    "always": AdjustRule("always"),
    "never": AdjustRule("never", applies=False),
}
VALUE_KINDS = {
    "prices": ValueKind("prices"),
    "returns": ValueKind("returns", is_return=True),
    "percent": ValueKind("percent", is_return=True, in_percent=True),
}
REPEAT_RULES = {
    "error": RepeatRule(refuses=True),
    "first": RepeatRule(),
    "last": RepeatRule(keeps_last=True),
    "drop": RepeatRule(drops=True),
}


def value_kind(name: str) -> ValueKind:
    """Return the kind of a name, or raise a ValueError if there is none.

    Args:
        name: "prices", "returns" or "percent".
    """
    return VALUE_KINDS[checks.one_of("kind", name, VALUE_KINDS)]


def adjust_rule(name: str) -> AdjustRule:
    """Return the rule of a name, or raise a ValueError if there is none.

    Args:
        name: "auto", "always" or "never".
    """
    return ADJUST_RULES[checks.one_of("adjust", name, ADJUST_RULES)]


def repeat_rule(name: str) -> RepeatRule:
    """Return the rule of a name, or raise a ValueError if there is none.

    Args:
        name: "error", "first", "last" or "drop".
    """
    return REPEAT_RULES[checks.one_of("repeats", name, REPEAT_RULES)]


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `mofin.load` that settle how a table is read. None leaves one to be found.

    Attributes:
        kind: What its numbers are.
        date_format: The strftime format of its dates.
        decimal: Its decimal mark, "." or ",".
        column: The name of its column of prices, or `ALL_TICKERS`.
        ticker_column: The name of its column of tickers.
        date_column: The name of its column of dates.
        timezone: The exchange's, for times in UTC.
        sheet: The one sheet of a workbook to read.
        encoding: The encoding of a text file.
        repeats: What to do about a date that has different prices.
        adjust: What to do with its columns of splits and dividends.
    """

    kind: ValueKind = VALUE_KINDS["prices"]
    date_format: str | None = None
    decimal: str | None = None
    column: str | None = None
    ticker_column: str | None = None
    date_column: str | None = None
    timezone: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    repeats: RepeatRule = REPEAT_RULES["error"]
    adjust: AdjustRule = ADJUST_RULES["auto"]

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal is "." or ",", not {self.decimal!r}.')
        if self.timezone is not None:
            checks.one_of("timezone", self.timezone, sorted(available_timezones()))

    @property
    def layout(self) -> dict[str, str]:
        """Those of `LAYOUT_OPTIONS` that were given."""
        values = {name: getattr(self, name) for name in LAYOUT_OPTIONS}
        values["adjust"] = None if self.adjust.name == "auto" else self.adjust.name
        return {name: value for name, value in values.items() if value}
