"""Tickers that a user or a file spells in another way than the prices do."""

from typing import Any

import pandas as pd

from mofin.core import listing
from mofin.market.io.tables import folded_tickers


def respelt(labels: pd.Index, tickers: pd.Index) -> tuple[pd.Index, list[str]]:
    """Return labels spelt as a market's tickers, unless there is a rival, and a note of it.

    Case does not count, nor the mark before a class of shares: BRK.B and BRKB are BRK-B.

    Args:
        labels: The tickers of a file.
        tickers: The market's.
    """
    if labels.isin(tickers).all():
        return labels, []
    own = _by_folded_form(labels.difference(tickers))
    unmatched = _by_folded_form(tickers.difference(labels))
    for form in [form for form in unmatched if form.endswith(("-a", "-b")) and form not in own]:
        unmatched.setdefault(form.replace("-", ""), unmatched[form])
    spellings = {label: unmatched[form] for form, label in own.items() if form in unmatched}
    pairs = [f"{label} as {ticker}" for label, ticker in spellings.items()]
    notes = [f"Read {listing(pairs, most=3)}."] if pairs else []
    known = _by_folded_form(tickers.intersection(labels))
    if rivals := [f"{own[form]} is not {known[form]}" for form in own if form in known]:
        notes.append(f"It spells a ticker in two ways, and {listing(rivals, most=3)}.")
    labels = pd.Index([spellings.get(label, label) for label in labels], name=labels.name)
    return labels, notes


def by_own_tickers(by_ticker: Any, tickers: pd.Index) -> Any:
    """Return values under a market's own spelling of their tickers, or the same object if they are.

    Args:
        by_ticker: A mapping, a Series or a DataFrame. Anything else is returned as it is.
        tickers: The market's.
    """
    if not hasattr(by_ticker, "keys"):
        return by_ticker
    is_pandas = isinstance(by_ticker, pd.Series | pd.DataFrame)
    given = by_ticker.index.tolist() if is_pandas else list(by_ticker)
    named = set(given)
    known = set(tickers.tolist())
    if named <= known or known <= named:
        return by_ticker
    labels = respelt(pd.Index(given), tickers)[0]
    if labels.tolist() == given:
        return by_ticker
    if is_pandas:
        return by_ticker.set_axis(labels)
    return dict(zip(labels, by_ticker.values(), strict=True))


def _by_folded_form(labels: pd.Index) -> dict[str, str]:
    forms = folded_tickers(labels.astype("str"))
    forms = forms.str.replace(r" us( equity)?$", "", regex=True)  # others' tickers have no suffix
    forms = forms.str.replace(r"[./ ](?=[abc]$)", "-", regex=True)
    forms = forms.str.removesuffix(".")  # as London writes BP.
    is_alone = ~forms.duplicated(keep=False)
    return dict(zip(forms[is_alone], labels[is_alone], strict=True))
