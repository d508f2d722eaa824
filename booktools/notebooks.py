"""The book as plain notebooks: for download one by one, or linked in a workspace."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from booktools import ROOT, hosting
from booktools.citations import Citations
from booktools.markdown import INLINE, Cell, Converter, term_label

CONTENTS = "00-contents.ipynb"
# Copied for each cell: nbformat would validate each, and then the whole notebook.
_BLANK_CODE, _BLANK_TEXT = dict(new_code_cell()), dict(new_markdown_cell())

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_ASSIGNMENT = re.compile(r"^% assignment: (\w+)$", re.MULTILINE)
# Pages that Sphinx or a script fills in.
_SITE_ONLY = ("api", "bibliography", "playground")


@dataclass(frozen=True)
class Page:
    """An entry of ``_toc.yml``."""

    name: str
    part: str
    chapter: int | None
    cells: list[Cell]
    assignment: NotebookNode | None

    @property
    def title(self) -> str:
        cells = self.assignment.cells if self.assignment else self.cells
        return cells[0].source.partition("\n")[0].lstrip("# ")

    @property
    def runs(self) -> bool:
        return bool(self.assignment) or any(cell.code for cell in self.cells)

    @property
    def download(self) -> str:
        """The notebook's path in the site."""
        return f"notebooks/{PurePosixPath(self.name).name}.ipynb"

    @property
    def file(self) -> str | None:
        """The notebook's path in the workspace, if it has a place there."""
        path = PurePosixPath(self.name)
        if path.name in _SITE_ONLY:
            return None
        if self.chapter or not self.part:
            return f"{self.chapter or 0:02}-{path.name}.ipynb"
        return f"{path.relative_to('book')}.ipynb"


# The address of a cell (or, for "", of the top) of a page; None if it has none.
Address = Callable[[Page, str], str | None]


class Book:
    """Every page of the table of contents, read from its source. Nothing is run."""

    def __init__(self, root: Path = ROOT, toc: Path | None = None) -> None:
        self.root = root
        self.title = yaml.safe_load((root / "_config.yml").read_text("utf-8"))["title"]
        self.repository = hosting.repository(root)
        self.pages = {page.name: page for page in _read(root, toc or root / "_toc.yml")}
        self._citations = Citations(root)
        self._targets = {
            label.lower(): (page, _cell_id(cell, index) if index else "", name)
            for page in self.pages.values()
            for index, cell in enumerate(page.cells)
            for label, name in cell.labels.items()
        }

    def standalone(self, page: Page) -> NotebookNode:
        """A page's notebook for download. It links to the site, if there is one."""
        notebook = self._notebook(page, self._on_site)
        if not page.assignment:
            note = f"From the book *{self.title}*, whose numbering it keeps. "
            notebook.cells.insert(0, new_markdown_cell(note + self.needs, id="note"))
        return notebook

    def linked(self, page: Page) -> NotebookNode:
        """A page's notebook for the workspace. It links to its neighbours."""
        notebook = self._notebook(page, partial(self.in_workspace, page.file or ""))
        if not page.assignment:
            notebook.cells.append(new_markdown_cell(self._onward(page), id="onward"))
        return notebook

    @property
    def needs(self) -> str:
        if self.repository:
            return "The first code cell installs `esnlib` if it is missing."
        return (
            "The code needs `esnlib`: run `pip install .` in a copy of its repository."
        )

    def in_workspace(self, origin: str, page: Page, cell: str = "") -> str | None:
        if page.file is None:
            return self._on_site(page, cell)
        path = posixpath.relpath(page.file, posixpath.dirname(origin) or ".")
        return f"{path}#cell-id={cell}" if cell else path

    def _on_site(self, page: Page, _cell: str) -> str | None:
        return f"{self.repository.site}/{page.name}.html" if self.repository else None

    def _onward(self, page: Page) -> str:
        origin = page.file or ""
        links = [f"[Contents]({'../' * origin.count('/')}{CONTENTS})"]
        pages = [other for other in self.pages.values() if other.file]
        for after in pages[pages.index(page) + 1 :][:1]:
            links.append(f"Next: [{after.title}]({self.in_workspace(origin, after)})")
        return "***\n\n" + " · ".join(links)

    def _notebook(self, page: Page, address: Address) -> NotebookNode:
        if page.assignment:
            return hosting.with_install(page.assignment, self.root)
        cited: set[str] = set()
        resolve = partial(self._resolve, page, address, cited)
        cells = []
        for index, cell in enumerate(page.cells):
            about = {"id": _cell_id(cell, index), "metadata": dict(cell.metadata)}
            source = cell.source if cell.code else INLINE.sub(resolve, cell.source)
            blank = _BLANK_CODE if cell.code else _BLANK_TEXT
            cells.append(from_dict(blank | about | {"source": source}))
        if cited:
            text = f"## References\n\n{self._citations.references(cited)}"
            cells.append(new_markdown_cell(text, id="references"))
        notebook = notebook_of(cells)
        return hosting.with_install(notebook, self.root) if page.runs else notebook

    def _resolve(
        self, page: Page, address: Address, cited: set[str], found: re.Match[str]
    ) -> str:
        """Write a role as plain Markdown."""
        if not (role := found["role"]):
            return found[0]
        titled = re.fullmatch(r"(.+?) <([^<>]+)>", found["content"])
        text, key = titled.groups() if titled else (None, found["content"])
        if role.startswith("cite"):
            keys = re.split(r",\s*", key)
            cited.update(keys)
            return self._citations.cite(keys, in_brackets=role != "cite:t")
        if role == "doc":
            name = posixpath.join(posixpath.dirname(page.name), key)
            other = self.pages.get(posixpath.normpath(name).lstrip("/"))
            target = other and (other, "", other.title)
        elif role == "term":
            text, target = text or key, self._targets.get(term_label(key))
        elif role in ("ref", "eq", "numref", "prf:ref"):
            target = self._targets.get(key.lower())
        else:  # a name in the library
            return f"`{text or (key.split('.')[-1] if key[0] == '~' else key)}`"
        if not target:
            return text or key  # the build of the site reports it
        other, cell, name = target
        link = address(other, cell)
        return f"[{text or name}]({link})" if link else text or name


def notebook_of(cells: list[NotebookNode]) -> NotebookNode:
    notebook = new_notebook(cells=cells)
    notebook.metadata.update(kernelspec=_KERNEL, language_info={"name": "python"})
    folded = []
    for cell in cells:
        if "jp-MarkdownHeadingCollapsed" in cell.metadata:
            cell.metadata["id"] = cell.id  # Colab's own way to name and fold a heading
            folded.append(cell.id)
    if folded:
        notebook.metadata["colab"] = {"collapsed_sections": folded}
    return notebook


def _cell_id(cell: Cell, index: int) -> str:
    """A label if there is one, so that links reach a reader's older copy too."""
    return next(iter(cell.labels), f"cell-{index}")[:64]


def _files(entry: dict[str, Any]) -> Iterator[str]:
    yield entry["file"]
    for section in entry.get("sections", []):
        yield from _files(section)


def _read(root: Path, toc: Path) -> Iterator[Page]:
    contents = yaml.safe_load(toc.read_text("utf-8"))
    chapters = 0
    shared: Counter[str] = Counter()
    front: dict[str, Any] = {"chapters": [{"file": contents["root"]}]}
    for part in [front, *contents["parts"]]:
        for name in (name for entry in part["chapters"] for name in _files(entry)):
            chapters += "numbered" in part
            chapter = chapters if "numbered" in part else None
            text = (root / f"{name}.md").read_text("utf-8")
            cells = Converter(chapter, Counter() if chapter else shared).convert(text)
            marker = _ASSIGNMENT.search(text)
            student = _student(marker[1], root) if marker else None
            yield Page(name, part.get("caption", ""), chapter, cells, student)


def _student(name: str, root: Path) -> NotebookNode:
    # Imported late: nbgrader takes a second to load, and a preview may do without it.
    from assignments.source import load

    return load(name, root / "assignments").student
