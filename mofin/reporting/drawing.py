"""What all figures of scored points share: one figure for a notebook, and views for a page."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from mofin.reporting import style
from mofin.reporting.blocks import Figure, Trace
from mofin.reporting.explorer import View
from mofin.reporting.projections import Cube, Dimension, ParallelAxes, Plane, Projection

_MOST_PAIRED = 5  # objectives. Beyond that, only the first is drawn against each of the others


class Drawing(ABC):
    """Points that are scored on several objectives, to be drawn in any projection.

    Args:
        dimensions: The objectives, in the order of the tables' columns.
        points: The scores of the front, in named rows.
        beside: The other scores that the axes must span.
    """

    def __init__(
        self, dimensions: Sequence[Dimension], points: pd.DataFrame, beside: Sequence[pd.DataFrame]
    ) -> None:
        self._dimensions = dimensions
        self._points = points
        self._parallel_axes = ParallelAxes(dimensions, pd.concat([points, *beside]))

    @abstractmethod
    def traces(self, projection: Projection) -> list[Trace]:
        """Return all that is drawn. Of the traces that can be picked, the front's own is last.

        Args:
            projection: Where scores are drawn.
        """

    def figure(self, selected: int) -> Figure:
        """Return a scatter for two objectives, a 3-D scatter for three, and parallel axes beyond.

        Args:
            selected: The position of the point that the last trace marks.
        """
        projection: Projection = self._parallel_axes
        if len(self._dimensions) == 2:
            projection = Plane(self._dimensions)
        elif len(self._dimensions) == 3:
            projection = Cube(self._dimensions)
        chosen = self._points.iloc[[selected]]
        mark = projection.trace(chosen, "selected", style.HIGHLIGHT, size=16, symbol="circle-open")
        mark["marker"]["line"] = {"width": 3}
        return {"data": [*self.traces(projection), mark], "layout": projection.layout()}

    def views(self) -> list[View]:
        """Return the flat views, in which a click and a box are never in doubt."""
        count = len(self._dimensions)
        pairs = [
            pair for pair in combinations(range(count), 2) if count <= _MOST_PAIRED or 0 in pair
        ]
        projections: list[Projection] = [Plane(self._dimensions, *pair) for pair in pairs]
        if count != 2:
            projections.insert(len(pairs) if count == 3 else 0, self._parallel_axes)
        return [
            View(each.name, {"data": self.traces(each), "layout": each.layout()}, each.brushes)
            for each in projections
        ]
