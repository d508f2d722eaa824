"""Draw the frames of one figure, laying out only those whose labels differ.

Constrained layout costs more than the drawing itself, and most frames of a figure
would get the same one.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL.Image import Image


class Layouts:
    """The places of the axes and of the figure's own texts, for each set of labels."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def render(self, figure: Figure) -> Image:
        """Draw a figure, in the layout of an earlier one with like labels if it fits."""
        engine = figure.get_layout_engine()
        if engine is None or figure.subfigs:
            return _render(figure)
        key = _labels(figure)
        if key in self._known:
            boxes, points = self._known[key]
            for axes, box in zip(figure.axes, boxes, strict=True):
                in_layout = axes.get_in_layout()
                axes.set_position(box)
                axes.set_in_layout(in_layout)
            for text, point in zip(figure.texts, points, strict=True):
                text.set_position(point)
            figure.set_layout_engine("none")
            if not touches_edge(picture := _render(figure)):
                return picture
            figure.set_layout_engine(engine)
        picture = _render(figure)
        self._known[key] = (
            [axes.get_position(original=True) for axes in figure.axes],
            [text.get_position() for text in figure.texts],
        )
        return picture


def _render(figure: Figure) -> Image:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    # savefig would draw twice, once for the layout alone.
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels)


def touches_edge(picture: Image) -> bool:
    """Tell whether anything is drawn on the outermost pixels."""
    w, h = picture.size
    edges = [(0, 0, w, 1), (0, h - 1, w, h), (0, 0, 1, h), (w - 1, 0, w, h)]
    return any(picture.crop(edge).getcolors(1) is None for edge in edges)


def _labels(figure: Figure) -> Hashable:
    """Describe all that takes room around the axes. All digits are equally wide."""
    legends = filter(None, [*figure.legends, *(a.get_legend() for a in figure.axes)])
    texts = [t.get_text() for owner in (figure, *legends) for t in owner.texts]
    grid = []
    for axes in figure.axes:
        titles = [axes.get_title(side) for side in ("left", "center", "right")]
        # The layout asks only for a title's height.
        grid.append((repr(axes.get_subplotspec()), *map(_height, titles)))
        for axis in (axes.xaxis, axes.yaxis):
            ticks = axis.major.formatter.format_ticks(axis.get_majorticklocs())
            texts.append(max(ticks, key=len, default=""))
            texts += [axis.get_label_text(), axis.major.formatter.get_offset()]
    return *figure.bbox.size, *grid, *(re.sub(r"\d", "0", text) for text in texts)


def _height(title: str) -> tuple[int, bool]:
    return len(title.splitlines()), "$" in title
