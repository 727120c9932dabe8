"""Render a page as one HTML file that needs no network."""

from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from mofin.core import OverwriteError, PathLike, is_page, write_atomically
from mofin.reporting import style
from mofin.reporting.page import Page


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
        libraries=[
            (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
            _joined("vendor", ".js"),
        ],
        scripts=_joined("scripts"),
        dark_colours=style.DARK,
    )
    return html.encode()


def _joined(folder: str, ending: str = "") -> str:
    """All the files in a folder of assets. Scripts only define things, so any order will do."""
    found = sorted((files("mofin.reporting") / "assets" / folder).iterdir(), key=str)
    return "\n".join(
        each.read_text(encoding="utf-8") for each in found if each.name.endswith(ending)
    )


def _runs(labels: Iterable[str]) -> list[tuple[str, int]]:
    """Each label, with how many times it stands in a row."""
    return [(label, len(list(run))) for label, run in groupby(labels)]


def write_page(path: PathLike, page: Page) -> Path:
    """Write a page, over an earlier page if need be but never over anything else.

    Args:
        path: The file. Missing folders are made.
        page: The blocks to render.

    Returns:
        The path that was written.
    """
    target = Path(path).expanduser()
    has_content = target.exists() and target.stat().st_size > 0
    if target.is_dir() or (has_content and not is_page(target)):
        raise OverwriteError(f"{target} exists and is not a mofin page. Choose another file name.")
    write_atomically(target, render(page))
    return target
