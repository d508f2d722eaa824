"""Turn the cells of a text file into a table of numbers."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from esnlib.reading import cells
from esnlib.reading.clock import EMPTY, FALLS, describe_text, find_channels
from esnlib.reading.grid import Grid, read_grid
from esnlib.reading.layout import padded, transpose_grid, trim
from esnlib.reading.table import Array, Options, Table, option, pick_columns, quote

_DIGIT = re.compile(r"\d")
_MARKS = {".": "point", ",": "comma"}


def read_text(content: str, options: Options, notes: list[str]) -> Table:
    """Return the table in the text of a file, with NaN where a cell is no number."""
    grid = read_grid(content, options, notes)
    if options.transpose:
        grid = transpose_grid(grid, notes)
    headings = trim(grid, options, notes)
    width = len(headings)
    # The cells of a row that does not fit cannot be told apart, so all are gaps.
    faults = dict(_misfits(grid, width))
    if beside := {i for i, row in enumerate(grid.rows) if any(row[width:])} - {*faults}:
        notes.append(f"Skipped what is beside the table in {grid.place(min(beside))}.")
    rows = [padded(() if i in faults else r, width) for i, r in enumerate(grid.rows)]
    text = [[row[j] for row in rows] for j in range(width)]
    names = [heading or grid.place(None, j) for j, heading in enumerate(headings)]
    named = [f" ({quote(heading)})" if heading else "" for heading in headings]

    labels = [grid.place(None, j) + named[j] for j in range(width)]
    kinds = list(map(cells.column_kind, text, [[], *text]))
    if options.columns is None:
        found = list(map(_survey, text, kinds, headings))
        chosen = find_channels(headings, labels, found, notes)
    else:
        chosen = pick_columns(options.columns, names)
        dates = {j: describe_text(text[j]) for j, k in enumerate(kinds) if k == "stamp"}
        notes += [f"In {labels[j]}: {why}." for j, why in dates.items() if FALLS in why]
    mark = options.decimal or _decimal_mark(grid, width, {j: text[j] for j in chosen})
    values = np.column_stack([cells.convert(text[j], mark) for j in chosen])
    values = _drop_totals(values, text[0], grid.place(-1), notes)
    if options.columns is None and 0 not in chosen and kinds[0] in ("number", "stamp"):
        # A row such as "Mean,812", with a word in place of its clock, is no sample.
        for i, cell in enumerate(clock := text[0][: len(values)]):
            if not _DIGIT.search(cell) and cells.kind(cell) == "word":
                faults[i] = f"{grid.place(i, 0)}: {quote(cell)} is not a date or time"
                values[i] = np.nan
        if "" in clock:
            notes.append(f"Kept {grid.place(clock.index(''))}, though it has no time.")
    if options.header is None and not any(headings) and _stands_out(values[:1000]):
        notes.append(f"Kept {grid.place(0)}; if it is names, see {option('header')}.")

    group = "," if mark == "." else "."
    if mark == ",":
        notes.append("Read commas as decimal marks.")
    if any(group in "".join(text[j]) for j in chosen):
        notes.append(f"Read {_MARKS[group]}s as separators of thousands.")
    if gone := {*range(grid.down[0], grid.down[-1])} - {*grid.down}:
        lines = f"{len(gone):,} empty or comment line(s)"
        notes.append(f"Skipped {lines}, beginning with line {min(gone)}.")

    def describe(i: int, k: int) -> str:
        j = chosen[k]
        fault = f"{grid.place(i, j)}{named[j]}: {_fault(text[j][i], mark)}"
        return f"{faults.get(i, fault)}; {_advice(grid, i, any(headings))}"

    flat = [names[j].replace("\n", " ") for j in chosen]
    return Table(values, flat, notes, None, describe)


def _misfits(grid: Grid, width: int) -> Iterator[tuple[int, str]]:
    for i, row in enumerate(grid.rows):
        if len(row) > width and cells.kind(row[width]) == "number":
            cell = f"{grid.place(i, width)}: {quote(row[width])}"
            yield i, f"{cell} lies beyond the {width} column(s) of the other rows"
        elif len(row) < width and grid.delimiter == " ":
            yield i, f"{grid.place(i, len(row))}: the line has too few values"


def _survey(column: Sequence[str], kind: str, heading: str) -> Array | str:
    """Return a column's numbers, or why it is no channel."""
    if all(cells.kind(cell) == "gap" for cell in column):
        return EMPTY if heading or any(column) else ""
    if kind != "number":
        return "settings" if kind == "setting" else describe_text(column)
    marks = ".,"[: 1 + ("," in "".join(column))]
    readings = [cells.convert(column, mark) for mark in marks]
    return min(readings, key=lambda values: np.isnan(values).sum())


def _stands_out(values: Array) -> bool:
    """Whether the first row is far from the others in most columns, as names are."""
    rows = values[np.isfinite(values).all(axis=1)] / 4  # so that nothing overflows
    return len(rows) > 5 and np.mean(np.ptp(rows, 0) > 2 * np.ptp(rows[1:], 0)) > 0.5


def _drop_totals(values: Array, lead: list[str], where: str, notes: list[str]) -> Array:
    """Drop a last row that sums the others, if it does not begin as they do."""
    last = values[-1]
    with np.errstate(all="ignore"):
        sums = last.any() and np.allclose(np.nansum(values[:-1], 0), last, 0.01, 0)
    unlike = not _DIGIT.search(lead[-1]) and lead[-1] not in lead[:-1]
    if sums and unlike and len(values) > 2:
        notes.append(f"Skipped the totals in {where}.")
        return values[:-1]
    if sums and len(values) > 3:
        notes.append(f"Kept {where}; if it holds totals, see {option('last_row')}.")
    return values


def _decimal_mark(grid: Grid, width: int, text: dict[int, list[str]]) -> str:
    """Infer the decimal mark from the cells that can be read in only one way."""
    joined = "\n".join("\n".join(column) for column in text.values())
    semicolons = grid.delimiter == ";" and width > 1
    if "," not in joined and not semicolons:
        return "."
    votes, doubtful = list[str](), ""
    for j, column in text.items():
        for i, cell in enumerate(column):
            if len(votes) < 200 and ("," in cell or "." in cell):
                marks = [mark for mark in _MARKS if cells.NUMBER[mark].fullmatch(cell)]
                votes += marks * (len(marks) == 1)
                if len(marks) == 2 and not doubtful:
                    doubtful = f"{grid.place(i, j)}: {quote(cell)}"
    if votes or not doubtful:
        return max(_MARKS, key=votes.count)
    if semicolons and "." not in joined:
        return ","  # the reason why a file has semicolons
    raise ValueError(
        f"{doubtful} could have a decimal mark or a separator of thousands; "
        f"set {option('decimal')} to the file's decimal mark, '.' or ','"
    )


def _fault(cell: str, mark: str) -> str:
    if cells.kind(cell) == "number" and not cells.NUMBER[mark].fullmatch(cell):
        return f"{quote(cell)} lacks the decimal {_MARKS[mark]} of the other numbers"
    if np.isinf(cells.value(cell, mark)):
        return f"{quote(cell)} is too large a number"
    what = "not a number" if cells.kind(cell) == "word" else "a missing value"
    return f"{quote(cell)} is {what}" if cell else "the cell is empty"


def _advice(grid: Grid, i: int, named: bool) -> str:
    columns, skip, last = map(option, ("columns", "skip_rows", "last_row"))
    if i or named or grid.transposed:
        return f"correct it, or leave it out with {columns}, {skip} or {last}"
    header = f"if it holds the names, set {option('header_row')} to {grid.down[0]}"
    return f"correct it, or {header}; if it is a title, set {skip} to {grid.down[0]}"
