"""A frame in a borrowed layout, against the same frame laid out for itself."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from esnlib.display.layout import Layouts


def figure(
    power=1, top=1, label="y", title="error 0.1", note=0.2, panels=2, heading=""
):
    made = Figure(figsize=(5, 2.5), layout="constrained")
    x = np.linspace(0, 1, 9)
    for axes in made.subplots(1, panels, squeeze=False)[0]:
        axes.plot(x, top * x**power, label="curve")
        axes.set(xlabel="x", ylabel=label, title=title)
    made.colorbar(axes.scatter(x, 0 * x, c=x))
    axes.text(note, 0, "a note that is moved", backgroundcolor="red")
    made.suptitle(heading or "A heading")
    made.legend(loc="outside lower center")
    return made


def test_like_frames_are_laid_out_once(monkeypatch):
    calls, execute = [], ConstrainedLayoutEngine.execute
    monkeypatch.setattr(
        ConstrainedLayoutEngine, "execute", lambda *a: calls.append(execute(*a))
    )
    layouts = Layouts()
    layouts.render(figure)
    layouts.render(lambda: figure(power=2, title="the error is 0.25"))
    assert len(calls) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"power": 3, "title": "error 0.7"},
        {"top": 12_000},
        {"top": 1e-9},
        {"label": "two\nlines"},
        {"title": "two\nlines"},
        {"title": ""},
        {"heading": "two\nlines"},
        {"panels": 1},
        {"note": 1.7},
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_frame_looks_as_it_would_alone(change):
    layouts = Layouts()
    layouts.render(figure)
    after, alone = (
        np.asarray(memory.render(lambda: figure(**change)), int)
        for memory in (layouts, Layouts())
    )
    # A shift of one pixel changes several times as many.
    assert np.mean(np.abs(after - alone).max(axis=2) > 100) < 0.005
