"""Turn a drawing function's figures into small images."""

import base64
import io
from collections.abc import Sequence
from html import escape

import matplotlib.pyplot as plt
import PIL.Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import ImageDraw, ImageFont
from PIL.Image import Image, Quantize

from esnlib.display.controls import Control, Draw
from esnlib.numerics.checks import instance

_DPI = 130
_CSS_PIXELS_PER_INCH = 110
LINE_PIXELS = 28  # the height of each line of text under a frame


def figure_at(draw: Draw, controls: Sequence[Control], at: Sequence[int]) -> Figure:
    """Call ``draw`` with each control at the given position."""
    figure = draw(**{c.name: c.values[i] for c, i in zip(controls, at, strict=True)})
    return instance("what draw returns", figure, Figure, "a Figure, as in 'return fig'")


def frame_at(draw: Draw, controls: Sequence[Control], at: Sequence[int]) -> Image:
    """Render one setting, with its values below it, leaving no figure open."""
    before = set(plt.get_fignums())
    try:
        figure = figure_at(draw, controls, at)
    finally:
        for number in set(plt.get_fignums()) - before:
            plt.close(number)
    figure.set_dpi(_DPI)
    # savefig would draw twice, once for the layout alone.
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return _with_setting(PIL.Image.frombytes("RGBA", size, pixels), controls, at)


def _with_setting(
    picture: Image, controls: Sequence[Control], at: Sequence[int]
) -> Image:
    """Write the setting under a picture, where it stays when printed or copied."""
    font = ImageFont.truetype(findfont("DejaVu Sans"), 18)
    lines = [
        f"{c.plain_label}: {c.texts[i]}" for c, i in zip(controls, at, strict=True)
    ]
    # The longest setting decides, so that all frames have one size.
    longest = [f"{c.plain_label}: {max(c.texts, key=font.getlength)}" for c in controls]
    if font.getlength("      ".join(longest)) <= picture.width:
        lines = ["      ".join(lines)]
    size = (picture.width, picture.height + LINE_PIXELS * len(lines))
    frame = PIL.Image.new("RGB", size, "white")
    frame.paste(picture, mask=picture)
    for row, line in enumerate(lines):
        middle = (picture.width / 2, picture.height + LINE_PIXELS * (row + 0.5))
        ImageDraw.Draw(frame).text(middle, line, "#555555", font, anchor="mm")
    return frame


def as_png(frame: Image) -> str:
    """Encode a frame exactly, in base 64."""
    buffer = io.BytesIO()
    frame.save(buffer, "PNG", dpi=(_DPI, _DPI))
    return base64.b64encode(buffer.getvalue()).decode("ascii")


def as_data_url(frame: Image) -> str:
    """Encode a frame with 256 colours, as a data URL."""
    small = frame.quantize(256, Quantize.FASTOCTREE)
    # Averaging leaves the background slightly grey, which shows on a white page.
    small.putpalette([255 if v > 250 else v for v in small.getpalette() or []])
    buffer = io.BytesIO()
    small.save(buffer, "WEBP", lossless=True, quality=0, method=1)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def image_tag(frame: Image, alt: str) -> str:
    """Write a frame as an HTML image that shrinks to fit its column."""
    width, height = (round(n * _CSS_PIXELS_PER_INCH / _DPI) for n in frame.size)
    return (
        f'<img alt="{escape(alt)}" width="{width}" height="{height}" '
        f'style="max-width:100%;height:auto" src="{as_data_url(frame)}">'
    )
