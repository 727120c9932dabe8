"""What a result shows its user, as JSON that is small enough to keep and can be compared.

Only names that the manual shows are read here, so code can move without a change to these tests.
"""

import hashlib
import json
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

import mofin

LONGEST_KEPT_WHOLE = 16
BLOCKS = 8
DIGITS = 11
ROUNDING_NOISE = 1e-9


def front_results(front):
    """The tables, facts and notes of a front."""
    names = ("scores", "solutions", "details", "baselines", "components", "returns", "holdout")
    results = {name: getattr(front, name) for name in names}
    return results | {
        "holdout_baselines": front.holdout_baselines,
        "tables": {name: part["table"] for name, part in front.tables.items()},
        "exact": front.exact,
        "chosen": front.choose().name,
        "facts": front.facts,
        "notes": front.notes,
    }


def backtest_results(result):
    """The tables, summary and notes of any kind of backtest."""
    names = ["equity", "returns", "weights", "trades", "costs", "fills", "events", "pending"]
    if isinstance(result, mofin.pairs.PairsBacktest):
        names += ["baskets", "round_trips", "by_significance", "open_positions"]
    results = {name: getattr(result, name) for name in names}
    for name in ("mixture", "parts"):
        if name in result.records:
            results[name] = result.records[name]
    return results | {"summary": result.summary().to_dict(), "notes": result.notes}


def agent_results(agent, market):
    """An agent's learning curves, and how it trades the bars after those it learnt from."""
    with tempfile.TemporaryDirectory() as folder:
        agent.save(folder)
        history = pd.read_csv(Path(folder) / "history.csv")
    return {
        "name": agent.describe(),
        "notes": agent.cautions(),
        "periods": agent.periods,
        "history": history,
        "test": backtest_results(agent.test(market)),
    }


def plain(value):
    """Tables as mappings of lists, dates and notes as text, and numbers as Python's own."""
    if isinstance(value, pd.DataFrame):
        columns = {str(name): plain(cells.tolist()) for name, cells in value.items()}
        return {"(rows)": plain(value.index.tolist()), "(columns)": list(columns), **columns}
    if isinstance(value, pd.Series):
        return {"(rows)": plain(value.index.tolist()), "values": plain(value.tolist())}
    if isinstance(value, Mapping):
        return {str(name): plain(part) for name, part in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if pd.isna(value):
        return None
    if isinstance(value, bool | int | float):
        return value
    return str(value).removesuffix(" 00:00:00")


def record_of(results):
    """The plain form of some results, with each long list condensed."""
    return _condensed(plain(results))


def _condensed(value):
    if isinstance(value, dict):
        return {name: _condensed(part) for name, part in value.items()}
    if isinstance(value, float):
        return float(f"{value:.{DIGITS}g}")
    if not isinstance(value, list):
        return value
    if len(value) <= LONGEST_KEPT_WHOLE or isinstance(value[0], dict | list):
        return [_condensed(part) for part in value]
    outline = {"length": len(value), "missing": value.count(None)}
    if not _are_numbers(value):
        digest = hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
        return outline | {"ends": [value[0], value[-1]], "hash": digest}
    # Each place counts for a different amount, so that a number that moves is noticed too.
    numbers = np.nan_to_num(np.array(value, dtype=float), posinf=1e9, neginf=-1e9)
    blocks = np.array_split(numbers * np.linspace(1, 2, len(value)), BLOCKS)
    return outline | {"block means": [_condensed(float(block.mean())) for block in blocks]}


def _are_numbers(values):
    present = [value for value in values if value is not None]
    return bool(present) and all(type(value) in (int, float) for value in present)


def differences(found, recorded, tolerance, where="", scale=0.0):
    """A line for each way in which a record differs from the one kept.

    A number may differ by `tolerance` times the largest in its list. A new column or key is no
    difference, but the columns that were recorded must keep their order.
    """
    if isinstance(recorded, dict) and isinstance(found, dict):
        lines = []
        for name, part in recorded.items():
            if name not in found:
                lines.append(f"{where}/{name} is missing")
            elif name == "(columns)" and isinstance(part, list):
                kept = [column for column in found if column in part]
                lines += differences(kept, part, tolerance, f"{where}/{name}")
            elif name == "notes" and "cash" in recorded:
                # Orders may say more than they did, such as that their prices have grown old.
                lines += [f"{where} lost the note {x!r}" for x in part if x not in found[name]]
            elif name != "(columns)":
                lines += differences(found[name], part, tolerance, f"{where}/{name}")
        return lines
    if isinstance(recorded, list) and isinstance(found, list) and len(found) == len(recorded):
        sizes = [abs(x) for x in recorded if isinstance(x, float) and math.isfinite(x)]
        largest = max(sizes, default=0.0)
        return [
            line
            for place, pair in enumerate(zip(found, recorded, strict=True))
            for line in differences(*pair, tolerance, f"{where}[{place}]", largest)
        ]
    if isinstance(recorded, float) and type(found) in (int, float):
        allowed = tolerance * scale + ROUNDING_NOISE
        same = math.isclose(found, recorded, rel_tol=tolerance, abs_tol=allowed)
    else:
        same = found == recorded
    return [] if same else [f"{where} is {found!r}, and was {recorded!r}"]


def assert_unchanged(results, recorded, tolerance):
    """Fail, with the first differences, unless the results match their record."""
    lines = differences(record_of(results), recorded, tolerance)
    assert not lines, f"{len(lines)} differences:\n" + "\n".join(lines[:20])


def read_record(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write_record(path, results):
    """Keep results as JSON with a line for each column, which makes a change easy to review."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_laid_out(record_of(results)) + "\n", encoding="utf-8")


def _laid_out(value, indent=""):
    if not isinstance(value, dict) or not value or "length" in value:
        return json.dumps(value, ensure_ascii=False)
    inner = indent + " "
    lines = [f"{inner}{json.dumps(name)}: {_laid_out(x, inner)}" for name, x in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
