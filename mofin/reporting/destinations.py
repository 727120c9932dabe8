"""Which files a report may be written to."""

from collections.abc import Callable
from pathlib import Path

from mofin.core import OverwriteError, PathLike, is_page
from mofin.reporting.workbook import is_workbook

WORKBOOK_ENDING = ".xlsx"
_PAGE_ENDINGS = (".html", ".htm", "")
_ADVICE = {
    ".csv": " For CSV files, use save(folder), or a table's own to_csv.",
    ".pdf": " For a PDF, print the page from a browser.",
}


def page_path(path: PathLike) -> Path:
    """Return where a page may be written, or raise if it may not be.

    Args:
        path: A new file, or an earlier page.
    """
    return _checked_page(Path(path).expanduser(), "A page's name ends in .html")


def report_path(path: PathLike) -> Path:
    """Return where a page or a workbook may be written, or raise if neither may be.

    Args:
        path: A new file, or an earlier report.
    """
    target = Path(path).expanduser()
    if target.suffix.lower() != WORKBOOK_ENDING:
        return _checked_page(target, "A report is a page (.html) or a workbook (.xlsx)")
    _check_replaceable(target, is_workbook, "a workbook as mofin wrote it")
    return target


def _checked_page(target: Path, rule: str) -> Path:
    _check_replaceable(target, is_page, "a mofin page")
    ending = target.suffix.lower()
    if ending not in _PAGE_ENDINGS:
        raise ValueError(f"{rule}, and {target.name} ends in {ending}.{_ADVICE.get(ending, '')}")
    return target


def _check_replaceable(target: Path, is_ours: Callable[[Path], bool], kind: str) -> None:
    has_content = target.exists() and target.stat().st_size > 0
    if target.is_dir() or (has_content and not is_ours(target)):
        raise OverwriteError(f"{target} exists and is not {kind}. Choose another file name.")
