"""The grid of panels that the figures of both methods share."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adaptrace.plotting import short_labels, words_only

_MOST_PANELS = 24


def grid(
    names: Sequence[object], columns: int, size: tuple[float, float], nothing: str = ""
) -> tuple[Figure, list[Axes]]:
    """A titled panel for each name, or a few words if there is none."""
    if not len(names):
        return words_only(nothing, (max(size[0], 5), 1)), []
    names = short_labels(
        [str(name) for name in names[:_MOST_PANELS]], int(9 * size[0]) if columns > 2 else 60
    )
    columns = min(columns, len(names))
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(max(size[0] * columns, 5), size[1] * rows + 0.3))
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(names))]
    for axes, name in zip(panels, names, strict=True):
        axes.set_title(name)
    return figure, panels
