"""Run the pages several at a time, and hand their outputs to MyST-NB.

Outputs are kept until a page's code changes, or a part of the library that it loaded.
MyST-NB's own cache runs one page at a time, misses changes to the library, and forgets
a page for a new caption.

Only a visible cell that raises fails a reader's build. What a cell warns of stays off
the page, and is a Sphinx warning. ``--warningiserror`` makes those fatal, and runs the
hidden checks too.
"""

import hashlib
import json
import os
from concurrent.futures import as_completed
from copy import deepcopy
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from myst_nb.core.read import is_myst_markdown_notebook, read_myst_markdown_notebook
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from booktools import LIBRARY, shell

logger = logging.getLogger(__name__)

# Pages run side by side, and one thread also fixes the order of every sum.
_ENVIRONMENT = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
_ENVIRONMENT |= {"ESNLIB_STATIC": "1", "MPLBACKEND": "Agg"}
_ENVIRONMENT["PYTHONDONTWRITEBYTECODE"] = ""  # every page imports esnlib anew


def parse(text: str) -> NotebookNode:
    """Read a page as a notebook without outputs."""
    return deepcopy(_parse(text))


@cache
def _parse(text: str) -> NotebookNode:
    return read_myst_markdown_notebook(text, add_source_map=True)


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def fingerprint(folder: Path, modules: list[str]) -> str:
    """Digest some of a package's modules, and all its other files, such as data."""
    digest = hashlib.sha256(os.environ.get("PERTURB", "").encode("utf-8"))
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        matters = name in modules or path.suffix not in (".py", ".pyc")
        if matters and path.is_file():
            digest.update(name.encode("utf-8") + path.read_bytes())
    return digest.hexdigest()


def read(text: str, folder: str) -> NotebookNode:
    """Read a page as a notebook with its stored outputs: MyST-NB's reader."""
    notebook = parse(text)
    cells = code_cells(notebook)
    if not cells:
        return notebook
    notebook.metadata["language_info"] = {
        "name": "python",
        "pygments_lexer": "ipython3",
    }
    record = _load(Path(folder), notebook) or {"outputs": []}
    for cell, outputs in zip(cells, record["outputs"], strict=False):
        cell.outputs = list(map(nbformat.from_dict, outputs))
        for output in cell.outputs:
            if about := output.get("metadata", {}).get("esn_explore"):
                _describe(cell, **about)
    return notebook


def _describe(cell: NotebookNode, alt: str, caption: str) -> None:
    """Make the output of ``explore`` a numbered figure like any other."""
    options = cell.metadata.setdefault("mystnb", {})
    options.setdefault("image", {}).setdefault("alt", alt)
    if caption:
        options.setdefault("figure", {}).setdefault("caption", caption)


def _cells(notebook: NotebookNode) -> list[tuple[str, bool]]:
    """The source of each code cell, and whether it is hidden."""
    return [
        (cell.source, "remove-cell" in cell.metadata.get("tags", []))
        for cell in code_cells(notebook)
    ]


def _key(notebook: NotebookNode) -> str:
    # With the fields of a record, so that one of another form is never loaded.
    text = json.dumps([_cells(notebook), [field.name for field in fields(shell.Run)]])
    return hashlib.sha256(text.encode("utf-8")).hexdigest()[:20]


def _load(folder: Path, notebook: NotebookNode) -> dict[str, Any] | None:
    for path in folder.glob(f"*.{_key(notebook)}.json"):
        return json.loads(path.read_text(encoding="utf-8"))
    return None


def _store(
    folder: Path, name: str, notebook: NotebookNode, run: dict[str, Any]
) -> None:
    stem = name.replace("/", ".")
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(f"{stem}.*.json"):
        old.unlink()
    record = run | {"library": fingerprint(LIBRARY, run["modules"])}
    draft = folder / f"{stem}.part"
    draft.write_text(json.dumps(record), encoding="utf-8")
    draft.replace(folder / f"{stem}.{_key(notebook)}.json")


def _folder(app: Sphinx) -> Path:
    return Path(app.outdir).parent / ".outputs"


def _checks(app: Sphinx) -> bool:
    return app.warningiserror or app.keep_going or app.config.book_hidden_checks


def _is_current(app: Sphinx, record: dict[str, Any] | None) -> bool:
    if record is None or record["error"] or (_checks(app) and not record["checked"]):
        return False
    library = fingerprint(LIBRARY, record["modules"])
    return app.config.book_reuse_outputs or record["library"] == library


def _notebooks(env: BuildEnvironment) -> dict[str, NotebookNode]:
    texts = {
        n: Path(env.doc2path(n)).read_text("utf-8") for n in sorted(env.found_docs)
    }
    parsed = {n: parse(t) for n, t in texts.items() if is_myst_markdown_notebook(t)}
    return {name: notebook for name, notebook in parsed.items() if code_cells(notebook)}


def _run(folder: Path, pages: dict[str, NotebookNode], checked: bool) -> None:
    logger.info("pages to run: %d", len(pages))
    pool = ProcessPoolExecutor(min(cpu_count(), 8, len(pages)), env=_ENVIRONMENT)
    try:
        jobs = {pool.submit(shell.run, _cells(p), checked): n for n, p in pages.items()}
        for count, job in enumerate(as_completed(jobs), start=1):
            name, run = jobs[job], job.result()
            _store(folder, name, pages[name], asdict(run))
            progress = f"page {count} of {len(pages)}"
            logger.info("%s: %s in %.1f s of CPU", progress, name, run.seconds)
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def _run_stale(app: Sphinx, env: BuildEnvironment, *_changes: set[str]) -> list[str]:
    folder, pages = _folder(app), _notebooks(env)
    stale = {n: p for n, p in pages.items() if not _is_current(app, _load(folder, p))}
    if stale:
        _run(folder, stale, _checks(app))
    # Stored complaints too, so that a strict build fails every time.
    for name, notebook in pages.items():
        record = _load(folder, notebook) or {}
        for complaint in record["complaints"]:
            logger.warning("%s", complaint, location=name)
        if record["error"]:
            logger.error("%s", record["error"], location=name)
            app.statuscode = 1
    return list(stale)


def _register_reader(app: Sphinx, config: Config) -> None:
    reader = ["booktools.execution.read", {"folder": str(_folder(app))}]
    config.nb_custom_formats = {".md": reader}


def setup(app: Sphinx) -> None:
    app.add_config_value("book_hidden_checks", False, "")
    app.add_config_value("book_reuse_outputs", False, "")
    app.connect("config-inited", _register_reader, priority=100)
    app.connect("env-get-outdated", _run_stale)
