"""The style that all figures share, and how they are saved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from adaptrace.formats.files import atomic

# Okabe and Ito's colours, which stay apart in every common form of colour blindness.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#777777"
PALETTE = (RED, BLUE, GREEN, ORANGE, "#CC79A7", "#56B4E9")

STYLE: dict[Any, object] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.formatter.limits": (-4, 7),
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # a $ in a user's name is just a $
}


@contextmanager
def styled() -> Iterator[None]:
    """The project's style, as a context or a decorator."""
    with mpl.rc_context(STYLE):
        yield


def short_labels(names: Sequence[str], limit: int = 28) -> list[str]:
    """Long names without their middles, unless that would make two alike."""
    half = limit // 2
    short = [name if len(name) <= limit else f"{name[:half]}…{name[1 - half :]}" for name in names]
    return short if len(set(short)) == len(set(names)) else list(names)


def tree_rows(parents: Sequence[int]) -> tuple[list[float], list[int]]:
    """Each node's height in a drawing of a tree whose root is last, and the tips from the top."""
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents[:-1]):
        children[parent].append(node)
    tips: list[int] = []
    stack, y = [len(parents) - 1], [0.0] * len(parents)
    while stack:
        node = stack.pop()
        stack += reversed(children[node])
        if not children[node]:
            y[node] = len(tips)
            tips.append(node)
    for node, below in enumerate(children):
        if below:
            y[node] = (min(y[child] for child in below) + max(y[child] for child in below)) / 2
    return y, tips


def draw_tree(
    axes: Axes,
    parents: Sequence[int],
    x: Sequence[float],
    y: Sequence[float],
    colours: Sequence[str],
) -> None:
    """Branches that are not grey are drawn heavier."""
    links = list(enumerate(parents[:-1]))
    uprights = [[(x[parent], y[parent]), (x[parent], y[node])] for node, parent in links]
    branches = [[(x[parent], y[node]), (x[node], y[node])] for node, parent in links]
    widths = [0.8 if colour == GREY else 2.2 for colour in colours]
    axes.add_collection(LineCollection(uprights, colors=GREY, lw=0.8))
    axes.add_collection(LineCollection(branches, colors=colours, lw=widths))
    axes.set(xlim=(min(x) - 0.02 * (max(x) - min(x)), max(x)), ylim=(max(y) + 0.6, -0.8))
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def say(axes: Axes, text: str) -> None:
    """Put words where there is nothing to draw."""
    axes.text(
        0.5, 0.5, text, ha="center", va="center", color=GREY, wrap=True, transform=axes.transAxes
    )
    axes.set_axis_off()


def grid_of(
    count: int, most: int, size: tuple[float, float], per_row: int, least_width: float = 0
) -> tuple[Figure, list[Axes]]:
    """Up to `most` panels of a size, under a note if there should be more."""
    shown = min(count, most)
    columns, rows = min(shown, per_row), -(-shown // per_row)
    figure = Figure((max(size[0] * columns, least_width), size[1] * rows + 0.3))
    if shown < count:
        figure.suptitle(f"The first {shown} of {count} panels; the tables hold all.", color=GREY)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(shown)]


def words_only(text: str, size: tuple[float, float]) -> Figure:
    """A figure that says why it has nothing to draw."""
    figure = Figure(size)
    say(figure.subplots(), text)
    return figure


def save(figure: Figure, paths: Iterable[Path | str]) -> None:
    """Save in the format of each path's suffix. No date goes in, so a rerun gives the same file."""
    for path in paths:
        metadata = {"CreationDate": None} if str(path).endswith(".pdf") else None
        with styled(), atomic(path) as scratch:
            figure.savefig(scratch, metadata=metadata)
        figure.set_layout_engine("none")  # laying out costs as much as drawing, and is now done


def save_as(name: str, figure: Figure, outputs: Mapping[str, str]) -> None:
    """Save to a step's outputs `{name}_figure` and `{name}_pdf`."""
    save(figure, [outputs[f"{name}_figure"], outputs[f"{name}_pdf"]])
