"""Tell the columns that count time or rows, or hold text, from the signal."""

import re
from collections.abc import Sequence
from statistics import multimode

import numpy as np

from esnlib.reading.table import Array, option, quote

# Either pattern matches one heading of a column, with or without a unit in brackets.
CLOCK_NAME = re.compile(
    r"(?im)^(?:(elapsed|unix|epoch|relative|sample|sub)?[ _-]?"
    r"(time(stamp)?|date(time)?|(?-i:t)|ts|epoch|elapsed|(milli)?seconds?|secs?|minutes?"
    r"|hours?|days?|weeks?|months?|years?|zeit|datum|jahr|temps|tiempo|fecha"
    r"|#|no\.?|nr\.?|id|idx|index|row|line|sample|step|tick|packet|frame)"
    r"([ _/]?(s|sec|ms|us|ns|min|h|utc|seconds|stamp|#|no\.?|number|id|index|counter))?"
    r") ?([(\[].*)?$"
)
_CALENDAR = re.compile(
    r"(?im)^(year|yr|yyyy|month|mon|mo|day|dy|doy|hour|hr|minute|second) ?([(\[].*)?$"
)
_FEWEST = 5  # fewer numbers than this are in equal steps too easily
_MOST_FIELDS = 7  # a station, and a date down to the second
EMPTY, _DATES = "no values", "dates or times"
FALLS = ", newest first (not reordered)"


def find_channels(
    headings: list[str], labels: list[str], columns: list[Array | str], notes: list[str]
) -> list[int]:
    """Return the columns that are signal. The notes call them by ``labels``.

    A column that is not numbers comes as the reason to leave it out.
    """
    aside = {j: why for j, why in enumerate(columns) if isinstance(why, str)}
    arrays = {j: c for j, c in enumerate(columns) if not isinstance(c, str)}
    aside |= (dates := _calendar(arrays, notes))
    numbers = {j: c[np.isfinite(c)] for j, c in arrays.items() if j not in aside}
    clocks = [j for j in numbers if _is_named_clock(headings[j], numbers[j])]
    unnamed = [j for j in numbers if j not in clocks]
    # A file has any number of counters, but one time: a second ramp is a signal.
    guessed = [j for j in unnamed if _stride(numbers[j], 0.75) == 1]
    if not dates and all(_stride(numbers[j]) == 1 for j in clocks):
        guessed += [j for j in unnamed if j not in guessed and _ticks(numbers[j])][:1]
    if len(guessed) == len(unnamed) and all(_DATES in w for w in aside.values() if w):
        # With nothing but ramps in the file, only the first under a header is a clock.
        guessed = sorted(guessed)[: len(guessed) > 1 and any(headings)]
    for j in clocks + guessed:
        falls = 2 * np.sum(np.diff(numbers[j]) < 0) > len(numbers[j])
        aside[j] = "a clock or a counter" + FALLS * bool(falls)
    reasons = [f"{labels[j]}: {why}" for j, why in sorted(aside.items()) if why]
    if not (kept := [j for j in numbers if j not in aside]):
        raise ValueError(
            f"the file holds no numbers but clocks ({'; '.join(reasons[:8])}); "
            f"if one is the signal, choose it with {option('columns')}"
        )
    notes += [f"Set aside {reason}." for reason in reasons]
    return kept


def describe_text(column: Sequence[str]) -> str:
    """Say what a column of text holds. Dates, however spelled, move one way."""
    found = [re.findall(r"[0-9]{1,18}", cell) for cell in column[:1000]]
    size = max(multimode(map(len, found)))
    moves = _moves(np.array([row for row in found if len(row) == size], np.int64))
    drift = moves.sum() / (abs(moves).sum() + 2)  # one move says too little
    if size > 2 or abs(drift) > 0.4:
        return _DATES + FALLS * bool(drift < -0.4)
    return f"text such as {quote(next(filter(None, column)))}"


def _moves(fields: Array) -> Array:
    """Return the sign of each step of a date, under the slowest field that changes."""
    steps = np.sign(np.diff(fields, axis=0))
    steps = steps[:, np.argsort(np.abs(steps).sum(axis=0), kind="stable")]
    return steps * (np.abs(steps).cumsum(axis=1) == 1)


def _calendar(columns: dict[int, Array], notes: list[str]) -> dict[int, str]:
    """Find the fewest first columns that count as a date does, and hold a year."""
    first, doubts = [*columns][:_MOST_FIELDS], []
    for count in range(2, len(first) + 1):
        fields = np.column_stack([columns[j] for j in first[:count]])
        fields = fields[np.isfinite(fields).all(axis=1)]
        if len(fields) < _FEWEST or (fields % 1).any() or abs(fields).max() > 1e18:
            break
        drift = (moves := _moves(fields)).sum()
        steps = np.diff(fields, axis=0) * np.sign(drift)
        one_way = abs(drift) == abs(moves).sum() > 0.9 * len(moves)
        # The fastest field moves the date, and all but the slowest wrap round.
        varying, wrapping = steps.any(axis=0).sum(), (steps < 0).any(axis=0).sum()
        counts = one_way and moves[:, -1].any() and varying == wrapping + 1
        if counts and (wrapping or count > 2) and any(map(_years, fields.T)):
            return dict.fromkeys(first[:count], _DATES + FALLS * bool(drift < 0))
        if counts and wrapping:
            doubts.append(f"The first {count} columns of numbers may be a date or time")
    notes += [f"{doubt}; see {option('columns')}." for doubt in doubts[:1]]
    return {}


def _years(values: Array) -> bool:
    years = len(values) >= _FEWEST and np.isin(values, np.arange(1800, 2101)).all()
    return bool(years and (_ordered(values) or not np.ptp(values)))


def may_be_clock(values: Array, name: str) -> bool:
    """Whether a column that is kept looks enough like a clock to deserve a note."""
    drifts = len(values) >= 10 and _ordered(values) or "time" in name.lower()
    return drifts or any(test(values) for test in (_ticks, _stride, _stamps, _years))


def _is_named_clock(heading: str, values: Array) -> bool:
    if _CALENDAR.search(heading) and len(values) and not (values % 1).any():
        return True
    named = bool(CLOCK_NAME.search(heading))
    return named and (_ordered(values) or _stride(values) > 0 or _stamps(values))


def _ordered(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).any() != (values[1:] < values[:-1]).any())


def _ticks(values: Array) -> bool:
    """Whether values move one way: as dates do, or in steps that are all but equal."""
    if len(values) < _FEWEST or np.abs(values).max() > 1e300 or not _ordered(values):
        return False
    line, step = np.linspace(values[0], values[-1], len(values), retstep=True)
    rounding = (0.5 if len(values) >= 30 else 0.02) * abs(step)
    usual = np.median(steps := np.diff(values))
    jitters = len(values) >= 10 and np.mean(abs(steps - usual) < abs(usual) / 10) >= 0.8
    return bool(np.abs(values - line).max() <= rounding or jitters or _stamps(values))


def _stride(values: Array, share: float = 0.5) -> float:
    """Return the rise that whole numbers make in over this share of steps, or 0."""
    whole = len(values) >= _FEWEST and not (values % 1).any() and values.min() >= 0
    step = max(0, np.median(np.diff(values))) if whole else 0
    return float(step and step * (np.mean(np.diff(values) == step) > share))


def _stamps(values: Array) -> bool:
    """Whether the numbers are of the size of 20240131, or of Unix times."""
    low, high = (values.min(), values.max()) if len(values) >= _FEWEST else (0, 0)
    if low > 1800_00_00 and high < 2200_00_00:
        return bool((values % 10_000 <= 1231).all() and (values % 100 <= 31).all())
    return any(1e9 * unit <= low <= high <= 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
