"""Render a page as one HTML file that needs no network."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import groupby
from pathlib import Path

from mofin.core import PathLike, write_atomically
from mofin.reporting import style
from mofin.reporting.blocks import Chart, Figure, Gallery, Row
from mofin.reporting.destinations import page_path
from mofin.reporting.page import Block, Page

_ASSETS = files("mofin.reporting") / "assets"
_BASIC_TRACES = {"scatter", "bar", "pie"}


def render(page: Page) -> bytes:
    """Return a page as HTML, with its styles, scripts and data inside it.

    Args:
        page: The blocks to render.
    """
    import jinja2

    from mofin.reporting.embedding import embedded

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mofin.reporting", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["embedded"] = embedded
    templates.filters["runs"] = _runs
    html = templates.get_template("page.html").render(
        page=page,
        styles=_joined("styles"),
        libraries=[_plotly_for(page), _text(_ASSETS / "vendor" / "dataTables.min.js")],
        scripts=_joined("scripts"),
        dark_colours=style.DARK,
    )
    return html.encode()


def _plotly_for(page: Page) -> str:
    """The basic build is a quarter of the size, and opens in half the time."""
    kinds = {trace.get("type", "scatter") for figure in _figures(page) for trace in figure["data"]}
    if kinds <= _BASIC_TRACES:
        return _text(_ASSETS / "vendor" / "plotly-basic.min.js")
    return _text(files("plotly") / "package_data" / "plotly.min.js")


def _figures(block: Block | Page) -> Iterator[Figure]:
    """Those that a user can have made."""
    if isinstance(block, Page | Row):
        for part in block.blocks:
            yield from _figures(part)
    elif isinstance(block, Gallery):
        yield from block.figures
    elif isinstance(block, Chart):
        yield block.figure


def _joined(folder: str) -> str:
    return "\n".join(map(_text, sorted((_ASSETS / folder).iterdir(), key=str)))


def _text(asset: Traversable) -> str:
    return asset.read_text(encoding="utf-8")


def _runs(labels: Iterable[str]) -> list[tuple[str, int]]:
    """Each label, with how many times it stands in a row."""
    return [(label, len(list(run))) for label, run in groupby(labels)]


def write_page(path: PathLike, page: Page) -> Path:
    """Write a page, over an earlier page if need be but never over anything else.

    Args:
        path: An .html file. Missing folders are made.
        page: The blocks to render.

    Returns:
        The path that was written.
    """
    target = page_path(path)
    write_atomically(target, render(page))
    return target
