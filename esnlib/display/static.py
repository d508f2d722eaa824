"""An interactive figure for a page without a kernel: every frame, drawn beforehand."""

import itertools
import json
import math
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from esnlib.display.controls import Control, Draw
from esnlib.numerics.checks import at_most

MAX_FRAMES = 48
_SCRIPT = Path(__file__).with_name("static.js").read_text("utf-8")


def static_bundle(draw: Draw, controls: Sequence[Control], alt: str) -> dict[str, str]:
    """Return the figure as HTML with its controls, and as a plain image for print."""
    from esnlib.display.frames import as_data_url, as_png, frame_at, image_tag

    sizes = [len(control.values) for control in controls]
    advice = "offer fewer values for a static page"
    at_most("controls have {} combinations", math.prod(sizes), MAX_FRAMES, advice)
    start = tuple(control.start for control in controls)
    first = frame_at(draw, controls, start)
    frames = [
        None if at == start else as_data_url(frame_at(draw, controls, at))
        for at in itertools.product(*map(range, sizes))
    ]
    data = json.dumps({"frames": frames, "texts": [c.texts for c in controls]})
    data = data.replace("<", "\\u003c")
    html = (
        '<div class="esn-explore">'
        f'<div class="esn-controls" hidden>{"".join(map(_field, controls))}</div>'
        f"{image_tag(first, alt)}"
        f'<script type="application/json">{data}</script>'
        f"<script>{_SCRIPT}</script></div>"
    )
    return {"text/html": html, "image/png": as_png(first), "text/plain": alt}


def _field(control: Control) -> str:
    aria_label = escape(control.plain_label)
    common = f'data-name="{escape(control.name)}" aria-label="{aria_label}"'
    if control.is_slider:
        field = (
            f'<input type="range" {common} min="0" max="{len(control.values) - 1}" '
            f'step="1" value="{control.start}"><output></output>'
        )
    else:
        options = "".join(
            f'<option value="{i}"{" selected" * (i == control.start)}>'
            f"{escape(text)}</option>"
            for i, text in enumerate(control.texts)
        )
        field = f"<select {common}>{options}</select>"
    formula = r'<span class="math">\\(\1\\)</span>'
    label = re.sub(r"\$(.+?)\$", formula, escape(control.label))
    return f"<label><span>{label}</span>{field}</label>"
