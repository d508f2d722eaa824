"""The result of an experiment on a recording, as data and as text."""

import textwrap
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import Any

from esnlib.decoders.registry import DECODERS
from esnlib.numerics.checks import Array
from esnlib.recording.models import describe

_WIDTH = 72
_MOST_CHANNELS = 8
_ARRAYS = ("window", "recovered", "least_squares", "best_rival")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What :func:`~esnlib.recall` found. Print it to read it.

    Every key of the command's JSON is an attribute, such as ``nodes``, ``decoder``
    and ``variance_mse``; :ref:`ref-cli` explains them all. These are the arrays.

    Attributes
    ----------
    window : ndarray, shape (steps, channels)
        The input, in the units of the recording.
    recovered, least_squares, best_rival : ndarray, shape (steps, channels)
        Its estimates: under the model, by least squares and by the best of ``rivals``.

    Examples
    --------
    >>> import esnlib as esn
    >>> report = esn.recall(esn.data.ecg(), steps=256, nodes=100, basis="db4")
    >>> report.recovered.shape, report.to_dict()["model"]
    ((256, 1), 'sparse')
    """

    window: Array
    recovered: Array
    least_squares: Array
    rows: int
    start: int
    steps: int
    channels: int
    names: list[str]
    nodes: int
    nodes_reason: str
    scrambled: bool
    noise: float
    seed: int
    model: str
    basis: str | None
    model_reason: str
    side_information: list[str]
    relative_mse: float
    variance_mse: float
    least_squares_mse: float
    least_squares_variance_mse: float
    by_channel: list[dict[str, Any]]
    compressibility: list[dict[str, Any]]
    coherence: dict[str, Any]
    converged: bool
    target: float | None
    target_reached: bool | None
    search: list[dict[str, Any]]
    other_windows: list[dict[str, Any]]
    verdict: str
    notes: list[str]
    file: str | None = None
    decoder: str = "l1"
    examples: bool = False
    certified: bool = False
    trials: list[dict[str, Any]] = field(default_factory=list)
    rivals: list[dict[str, Any]] = field(default_factory=list)
    unscrambled_error: float | None = None
    best_rival: Array | None = None

    @property
    def method(self) -> str:
        """The decoder and its model, in a few words."""
        return describe(vars(self))

    def to_dict(self) -> dict[str, Any]:
        """Return all but the arrays, as plain values that JSON can hold."""
        kept = [each.name for each in fields(self) if each.name not in _ARRAYS]
        return {name: deepcopy(getattr(self, name)) for name in kept}

    def __repr__(self) -> str:
        parts = [
            _summary(self),
            _errors(self),
            _structure(self),
            _comparison(self),
            _search(self),
            _paragraphs(("Note", note) for note in self.notes),
            _paragraphs([("Verdict", self.verdict)]),
        ]
        return "\n\n".join(part for part in parts if part)


def percent(share: float | None) -> str:
    """Write a share with two or three figures."""
    if share is None:
        return "-"
    if share < 1e-6:
        return "<0.0001%"
    return f"{100 * share:,.0f}%" if share >= 0.0995 else f"{100 * share:#.2g}%"


def _paragraphs(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"{label:<9}",
            subsequent_indent=" " * 9,
            break_on_hyphens=False,
        )
        for label, text in items
    )


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for first, *rest in rows:
        right = "".join(f"{c:>{w + 3}}" for c, w in zip(rest, widths[1:], strict=True))
        lines.append((first.ljust(widths[0]) + right).rstrip())
    return "\n".join(lines)


def _varying(r: Report) -> list[dict[str, Any]]:
    return [channel for channel in r.by_channel if channel["variance_mse"] is not None]


def _summary(r: Report) -> str:
    numbers = r.steps * r.channels
    window = (
        f"{r.steps:,} steps x {r.channels:,} channel{'s' * (r.channels > 1)} = "
        f"{numbers:,} numbers; rows {r.start:,} to {r.start + r.steps - 1:,} "
        f"of {r.rows:,}."
    )
    varying = r.steps * len(_varying(r))
    network = (
        f"{r.nodes:,} node{'s' * (r.nodes > 1)}, "
        f"{r.nodes / varying:.2g} for each number"
        f"{' that varies' * (varying < numbers)}, "
        f"{'scrambled' if r.scrambled else 'not scrambled'}"
        + (f", with noise {percent(r.noise)} of the state's norm" if r.noise else "")
        + f". {r.nodes_reason}"
    )
    file, model = r.file, r.method[0].upper() + r.method[1:]
    given = "; ".join(r.side_information)
    return _paragraphs(
        [
            *([("File", file if file.isprintable() else ascii(file))] if file else []),
            ("Window", window),
            ("Network", network),
            ("Model", f"{model}. {r.model_reason}"),
            (
                "Decoder",
                f"Takes from the signal, besides the final state: {given}."
                if given
                else "Takes nothing from the signal but the final state.",
            ),
        ]
    )


def _errors(r: Report) -> str:
    keys = [key for key in r.by_channel[0] if key != "name"]
    rows = [
        ["Squared error", "recall,", "recall,", "least sq.,", "least sq.,"],
        ["as a share of", "energy", "variance", "energy", "variance"],
        ["  whole window", *(percent(getattr(r, key)) for key in keys)],
    ]
    shown, remark = r.by_channel if r.channels > 1 else [], ""
    if len(shown) > _MOST_CHANNELS:
        shown = _varying(r)
        remark = "\n  (without the constant channels; the JSON has all)"
    if len(shown) > _MOST_CHANNELS:
        ranked = sorted(shown, key=lambda channel: channel["variance_mse"])
        shown = ranked[:2] + ranked[-4:]
        remark = "\n  (the two best channels and the four worst; the JSON has all)"
    for channel in shown:
        name = channel["name"]
        name = name if len(name) <= 22 else name[:10] + "..." + name[-9:]
        rows.append([f"  {name}", *(percent(channel[key]) for key in keys)])
    return _table(rows) + remark


def _structure(r: Report) -> str:
    rows = [
        ["Terms that hold", "90% of the", "99% of the", "out", "error"],
        ["", "variance", "variance", "of", "in trial"],
    ]
    for fit in r.compressibility:
        counts = (f"{fit[key]:,}" for key in ("terms_90", "terms_99", "terms"))
        rows.append(
            [f"  {fit['basis'] or 'rank'}", *counts, percent(fit["trial_error"])]
        )
    c = r.coherence
    coherence = (
        f"Squared coherence at rank {c['rank']}: {c['plain']:.3g} as recorded"
        + (f", {c['scrambled']:.3g} scrambled" if c["scrambled"] else "")
        + f" (1 is best, {r.steps:,} worst)."
    )
    return _table(rows) + "\n" + textwrap.fill(coherence, _WIDTH)


def _comparison(r: Report) -> str:
    """Tabulate the errors of the decoders that were tried, and of the rivals."""
    rows = []
    if others := [t for t in r.trials if not DECODERS[t["decoder"]].convex]:
        convex = [t for t in r.trials if t not in others]
        rows.append([f"Decoders tried at {others[0]['nodes']:,} nodes", "error"])
        for t in sorted(convex, key=lambda t: t["error"])[:1] + others:
            rows.append([f"  {describe(t)}", percent(t["error"])])
    if r.rivals:
        rows.append([f"Rivals that keep {r.nodes:,} numbers", "error"])
        rows += [[f"  {rival['name']}", percent(rival["error"])] for rival in r.rivals]
    return _table(rows) if rows else ""


def _search(r: Report) -> str:
    items = []
    if r.search:
        worst = {size["nodes"]: max(size["errors"]) for size in r.search}
        lists = []
        for title, met in [("Too small", False), ("Large enough", True)]:
            sizes = [n for n in worst if (worst[n] <= (r.target or 0)) == met]
            if sizes:
                listed = ", ".join(f"{n:,} ({percent(worst[n])})" for n in sizes)
                lists.append(f"{title}: {listed}.")
        items.append(("Search", " ".join(lists)))
    if r.other_windows:
        tried = (f"row {w['start']:,} ({percent(w['error'])})" for w in r.other_windows)
        text = f"Same size and model on the windows from {', '.join(tried)}."
        items.append(("Check", text))
    return _paragraphs(items)
