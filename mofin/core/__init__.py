"""What every other package leans on: errors, notes, argument checks, limits and safe saving."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.core.durations import (
    FEWEST_DAILY_BARS,
    MOST_DAILY_BARS,
    BarSize,
    bar_size,
    bars_in_words,
    in_calendar_words,
)
from mofin.core.errors import (
    DataError,
    DataWarning,
    InfeasibleError,
    MofinError,
    OverwriteError,
    UnknownNameError,
)
from mofin.core.files import (
    PathLike,
    digest,
    digests_of,
    is_page,
    json_object,
    write_atomically,
)
from mofin.core.folders import (
    check_can_save,
    saving_order,
    was_saved,
    whole_folder,
    write_files,
    write_results,
    written_by_mofin,
)
from mofin.core.groups import group_key, groupings, groups_by_ticker
from mofin.core.notes import (
    Note,
    NoteKind,
    cautions_among,
    doubts_among,
    kind_of,
    notes_from_saved,
    notes_from_version_1,
    notes_to_saved,
    prefixed,
)
from mofin.core.progress import progress_bar, tracked
from mofin.core.text import and_listing, capitalised, counted, listing, names_in, suggestion

# These load NumPy, pandas or a solver, which `mofin --help` does not need.
if TYPE_CHECKING:
    from mofin.core import checks, cluster, extras, highs, limits, store
    from mofin.core.arrays import Floats, Indices, Mask, evenly_spaced, largest_fraction
    from mofin.core.jit import compiled, compiled_part
    from mofin.core.parallel import parallel_map, parallel_results
    from mofin.core.params import NotSavableError, Parameterised, from_saved, to_saved
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "arrays": ["Floats", "Indices", "Mask", "evenly_spaced", "largest_fraction"],
            "jit": ["compiled", "compiled_part"],
            "parallel": ["parallel_map", "parallel_results"],
            "params": ["NotSavableError", "Parameterised", "from_saved", "to_saved"],
        },
    )

__all__ = [
    "FEWEST_DAILY_BARS",
    "MOST_DAILY_BARS",
    "BarSize",
    "DataError",
    "DataWarning",
    "Floats",
    "Indices",
    "InfeasibleError",
    "Mask",
    "MofinError",
    "NotSavableError",
    "Note",
    "NoteKind",
    "OverwriteError",
    "Parameterised",
    "PathLike",
    "UnknownNameError",
    "and_listing",
    "bar_size",
    "bars_in_words",
    "capitalised",
    "cautions_among",
    "check_can_save",
    "checks",
    "cluster",
    "compiled",
    "compiled_part",
    "counted",
    "digest",
    "digests_of",
    "doubts_among",
    "evenly_spaced",
    "extras",
    "from_saved",
    "group_key",
    "groupings",
    "groups_by_ticker",
    "highs",
    "in_calendar_words",
    "is_page",
    "json_object",
    "kind_of",
    "largest_fraction",
    "limits",
    "listing",
    "names_in",
    "notes_from_saved",
    "notes_from_version_1",
    "notes_to_saved",
    "parallel_map",
    "parallel_results",
    "prefixed",
    "progress_bar",
    "saving_order",
    "store",
    "suggestion",
    "to_saved",
    "tracked",
    "was_saved",
    "whole_folder",
    "write_atomically",
    "write_files",
    "write_results",
    "written_by_mofin",
]
