"""The build's matplotlib backend: ``plt.show()`` puts the open figures on the page.

A notebook's own backend draws each figure twice, the first time to find its margins.
"""

import base64
import io
import warnings

from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from PIL import Image, ImageOps

FigureCanvas = FigureCanvasAgg

_SHARPNESS = 2  # pixels of the image to one of the page
_MARGIN_INCHES = 0.1
_FORMULAS = MathTextParser("path")  # shared, since it remembers what it has parsed


def _picture(figure: Figure) -> Image.Image:
    """Draw a figure once, and give it an even margin."""
    figure.set_dpi(_SHARPNESS * figure.dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.get_renderer().mathtext_parser = _FORMULAS
    pixels, size = canvas.print_to_buffer()
    whole = Image.frombytes("RGBA", size, pixels).convert("RGB")
    box = ImageOps.invert(whole).getbbox()
    if box and (0 in box[:2] or box[2] == whole.width or box[3] == whole.height):
        warnings.warn("the figure is cut off at its edge", stacklevel=1)
    return ImageOps.expand(whole.crop(box), round(_MARGIN_INCHES * figure.dpi), "white")


def show(*, block: bool | None = None) -> None:
    import matplotlib.pyplot as plt

    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.close("all")
    for figure in figures:
        picture, file = _picture(figure), io.BytesIO()
        picture.save(file, "PNG", dpi=(figure.dpi, figure.dpi), compress_level=3)
        width, height = (pixels // _SHARPNESS for pixels in picture.size)
        display(
            {"image/png": base64.b64encode(file.getvalue()).decode("ascii")},
            metadata={"image/png": {"width": width, "height": height}},
            raw=True,
        )
