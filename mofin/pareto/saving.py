"""The saved form of a front. Its keys are fixed, whatever the fields are called."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mofin.core import PathLike, notes_from_saved, notes_to_saved, store, whole_folder
from mofin.objectives import Unit, as_unit
from mofin.pareto.appraisal import Expectations, Landmarks
from mofin.pareto.axis import Axis
from mofin.pareto.data import ExtraTable, FrontData
from mofin.pareto.kinds import kind_named
from mofin.pareto.migrations import MIGRATIONS
from mofin.pareto.ranges import WeightBands, WeightRanges
from mofin.pareto.reasons import Reason
from mofin.pareto.rescoring import Rescoring
from mofin.pareto.review import Review
from mofin.pareto.version_1_choice import choice_beside, chosen_file

_Front = TypeVar("_Front", bound=FrontData)
_Part = TypeVar("_Part")

FORMAT = store.Format("front", version=4, migrations=MIGRATIONS)


def front_files(front: FrontData, chosen_position: int | None) -> dict[str, bytes]:
    """Return the files of a saved front by name, with CSV copies of its main tables.

    Args:
        front: The front. What it computes on first need is computed now, but for deferred ranges.
        chosen_position: The place of the chosen row among the rows, if one is chosen.
    """
    exports = {"scores": front.scores, "solutions": front.solutions, "details": front.details}
    if front.holdout is not None:
        exports["holdout"] = front.holdout
    if front.holdings is not None:
        exports["average_weights"] = front.holdings
    if front.promised is not None:
        exports["promised"] = front.promised
    if front.expected is not None:
        exports["expected"] = front.expected
    if front.landmarks is not None:
        exports["landmarks"] = front.landmarks.weights
    exports |= {name: extra.table for name, extra in front.tables.items()}
    files = store.csv_files(exports)
    if chosen_position is not None:
        files |= chosen_file(front, front.solutions.iloc[chosen_position])
    return files | FORMAT.encode(_to_saved(front, chosen_position))


def load_front(folder: PathLike, front_class: type[_Front]) -> _Front:
    """Return a saved front of any format version.

    Args:
        folder: Where it was saved.
        front_class: The class to build.
    """
    with whole_folder(folder):
        front = FORMAT.load(folder, partial(_from_saved, front_class))
        if front.chosen is None:
            front.chosen = choice_beside(Path(folder).expanduser() / f"{FORMAT.name}.json", front)
    return front


def _to_saved(front: FrontData, chosen_position: int | None) -> store.Content:
    reason = None
    if chosen_position is not None:
        reason = front.reasons.get(front.solutions.index[chosen_position])
    return {
        "scores": front.scores,
        "solutions": front.solutions,
        "objectives": [_axis_to_saved(axis) for axis in front.objectives],
        "kind": front.kind.saved_as,
        "chosen_position": chosen_position,
        "reason": None if reason is None else reason.to_saved(),
        "default_rule": front.default_rule,
        "merits": front.merits,
        "details": front.details,
        "part_details": list(front.part_details),
        "holdings": front.holdings,
        "exact": front.exact,
        "is_selection": front.is_selection,
        "standing_limits": front.standing_limits,
        "baselines": front.baselines,
        "components": front.components,
        "returns": front.returns,
        "baseline_returns": front.baseline_returns,
        "holdout": front.holdout,
        "holdout_baselines": front.holdout_baselines,
        "holdout_returns": front.holdout_returns,
        "promised": front.promised,
        "promised_baselines": front.promised_baselines,
        "review": None if front.review is None else front.review.to_saved(),
        "others": front.others,
        "holdout_others": front.holdout_others,
        "stretches": list(front.stretches),
        "tables": {name: _table_to_saved(extra) for name, extra in front.tables.items()},
        "groups": front.groups,
        "attachments": front.attachments,
        "facts": front.facts,
        "notes": notes_to_saved(front.notes),
        "ranges": None if front.shown_ranges is None else _ranges_to_saved(front.shown_ranges),
        "defers_ranges": front.defers_ranges and front.shown_ranges is None,
        "expectations": _expectations_to_saved(front.expectations),
        "landmarks": _landmarks_to_saved(front.landmarks),
        "rescoring": None if front.rescoring is None else front.rescoring.to_saved(),
    }


def _from_saved(front_class: type[_Front], saved: store.Content) -> _Front:
    chosen = None
    if saved["chosen_position"] is not None:
        chosen = saved["solutions"].index.tolist()[saved["chosen_position"]]
    return front_class(
        scores=saved["scores"],
        solutions=saved["solutions"],
        objectives=[_axis_from_saved(axis) for axis in saved["objectives"]],
        kind=kind_named(saved["kind"]),
        chosen=chosen,
        reasons={chosen: Reason.from_saved(saved["reason"])} if saved["reason"] else {},
        default_rule=saved["default_rule"],
        merits=saved["merits"],
        details=saved["details"],
        part_details=saved["part_details"],
        holdings=saved["holdings"],
        exact=saved["exact"],
        is_selection=saved["is_selection"],
        standing_limits=saved["standing_limits"],
        baselines=saved["baselines"],
        components=saved["components"],
        returns=saved["returns"],
        baseline_returns=saved["baseline_returns"],
        holdout=saved["holdout"],
        holdout_baselines=saved["holdout_baselines"],
        holdout_returns=saved["holdout_returns"],
        promised=saved["promised"],
        promised_baselines=saved["promised_baselines"],
        make_review=_ready_made(saved["review"], Review.from_saved),
        others=saved["others"],
        holdout_others=saved["holdout_others"],
        stretches=saved["stretches"],
        tables={name: _table_from_saved(extra) for name, extra in saved["tables"].items()},
        groups=saved["groups"],
        attachments=saved["attachments"],
        facts=saved["facts"],
        notes=notes_from_saved(saved["notes"]),
        defers_ranges=saved["defers_ranges"],
        make_ranges=_ready_made(saved["ranges"], _ranges_from_saved),
        make_expectations=_ready_made(saved["expectations"], _expectations_from_saved),
        make_landmarks=_ready_made(saved["landmarks"], _landmarks_from_saved),
        make_rescoring=_ready_made(saved["rescoring"], Rescoring.from_saved),
    )


def _ready_made(
    saved: Mapping[str, Any] | None, read: Callable[[Mapping[str, Any]], _Part]
) -> Callable[[], _Part] | None:
    """What gives a saved part on first need. A lambda would keep the front from being pickled."""
    return None if saved is None else partial(copy.copy, read(saved))


def _expectations_to_saved(expectations: Expectations | None) -> dict[str, Any] | None:
    if expectations is None:
        return None
    return {
        "scores": expectations.scores,
        "baselines": expectations.baselines,
        "utilities": expectations.utilities.to_frame("utility"),
        "basis": expectations.basis,
    }


def _expectations_from_saved(saved: Mapping[str, Any]) -> Expectations:
    utilities = saved["utilities"]["utility"]
    return Expectations(saved["scores"], saved["baselines"], utilities, saved["basis"])


def _landmarks_to_saved(landmarks: Landmarks | None) -> dict[str, Any] | None:
    if landmarks is None:
        return None
    return {
        "weights": landmarks.weights,
        "scores": landmarks.scores,
        "expected": landmarks.expected,
        "holdout": landmarks.holdout,
    }


def _landmarks_from_saved(saved: Mapping[str, Any]) -> Landmarks:
    return Landmarks(saved["weights"], saved["scores"], saved["expected"], saved["holdout"])


def _axis_to_saved(axis: Axis) -> dict[str, Any]:
    return {
        "name": axis.name,
        "direction": axis.direction,
        "unit": axis.unit.to_saved(),
        "definition": axis.definition,
    }


def _axis_from_saved(saved: Mapping[str, Any]) -> Axis:
    unit = Unit.from_saved(saved["unit"])
    return Axis(saved["name"], saved["direction"], unit, saved["definition"])


def _table_to_saved(extra: ExtraTable) -> dict[str, Any]:
    units = {column: as_unit(unit).to_saved() for column, unit in extra.units.items()}
    return {"table": extra.table, "units": units, "caption": extra.caption}


def _table_from_saved(saved: Mapping[str, Any]) -> ExtraTable:
    units = {column: Unit.from_saved(unit) for column, unit in saved["units"].items()}
    return ExtraTable(saved["table"], units, saved["caption"])


def _ranges_to_saved(ranges: WeightRanges) -> dict[str, Any]:
    bands = None
    if ranges.bands is not None:
        moved = ranges.bands.moved.to_frame("moved")
        bands = {"low": ranges.bands.low, "high": ranges.bands.high, "moved": moved}
    return {"resamples": ranges.resamples, "failed": ranges.failed, "bands": bands}


def _ranges_from_saved(saved: Mapping[str, Any]) -> WeightRanges:
    bands = saved["bands"]
    if bands is not None:
        bands = WeightBands(bands["low"], bands["high"], bands["moved"]["moved"])
    return WeightRanges(saved["resamples"], saved["failed"], bands)
