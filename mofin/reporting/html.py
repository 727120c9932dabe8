"""Render a page as one HTML file that needs no network."""

from importlib.resources import files
from pathlib import Path

from mofin.core import OverwriteError, PathLike, is_page, write_atomically
from mofin.reporting.blocks import Page


def render(page: Page) -> bytes:
    """Return a page as HTML, with its styles, scripts and data inside it.

    Args:
        page: The blocks to render.
    """
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mofin.reporting", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return templates.get_template("page.html").render(page=page, plotly=plotly).encode()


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
