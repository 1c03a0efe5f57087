"""The grid of panels that the figures of both methods share."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adaptrace.plotting import grid_of, short_labels, words_only

_MOST_PANELS = 24


def grid(
    names: Sequence[object], columns: int, size: tuple[float, float], nothing: str = ""
) -> tuple[Figure, list[Axes]]:
    """A titled panel for each name, or a few words if there is none."""
    if not len(names):
        return words_only(nothing, (max(size[0], 5), 1)), []
    figure, panels = grid_of(len(names), _MOST_PANELS, size, columns, least_width=5)
    names = short_labels(
        [str(name) for name in names[:_MOST_PANELS]], int(9 * size[0]) if columns > 2 else 60
    )
    for axes, name in zip(panels, names, strict=True):
        axes.set_title(name)
    return figure, panels
