"""Data within a page, for its script to read."""

import base64
import gzip
import json
from typing import Any

from markupsafe import Markup

_LONGEST_PLAIN = 100_000  # characters
_QUICKEST = 1  # level of compression


def embedded(data: Any) -> Markup:
    """Return a script element that holds some data, compressed if it is long, and runs nothing.

    Args:
        data: Whatever JSON can hold.
    """
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    if len(text) <= _LONGEST_PLAIN:
        inert = text.replace("<", "\\u003c")  # so that no text can close the element
        return Markup(f'<script type="application/json">{inert}</script>')
    packed = base64.b64encode(gzip.compress(text.encode(), _QUICKEST, mtime=0)).decode()
    return Markup(f'<script type="application/gzip">{packed}</script>')
