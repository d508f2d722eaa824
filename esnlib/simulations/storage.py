"""A sweep's folder: its settings in ``sweep.json``, beside ``trials.csv``."""

import json
import os
import platform
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from esnlib.numerics import checks
from esnlib.simulations import rows
from esnlib.simulations.own import UserFunction
from esnlib.simulations.results import Results
from esnlib.simulations.sweep import EXTRAS, Sweep

FORMAT = "esnlib-sweep"
VERSION = 2
SETTINGS = "sweep.json"
TRIALS = "trials.csv"
_LOCK = ".sweep.lock"
_KINDS_1 = ("sparse", "low-rank")
_SETTINGS_1 = [field.name for field in fields(Sweep) if field.name not in EXTRAS]


def load_sweep(folder: str | os.PathLike[str]) -> Results:
    """Read a sweep's folder, whether finished, interrupted or still being written.

    Nothing in the folder is changed. See :ref:`ref-sweeps` for the format.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from esnlib.simulations import Sweep, load_sweep, run_sweep
    >>> sweep = Sweep.preset("sparse", gammas=[0.5], rhos=[0.1], trials=1)
    >>> with TemporaryDirectory() as folder:
    ...     _ = run_sweep(sweep, folder)
    ...     load_sweep(folder).complete
    True
    """
    path = Path(folder)
    if not (path / SETTINGS).is_file():
        raise ValueError(f"{path} is not a sweep's folder: it has no {SETTINGS}")
    sweep, _ = _read_settings(path / SETTINGS)
    return Results(sweep, rows.read(path / TRIALS, sweep)[0])


def stored_sweep(kind: str) -> Results:
    """Return a sweep that is shipped with the library; see :ref:`ref-sweeps`.

    Parameters
    ----------
    kind : {"sparse", "low-rank", "sparse-bayes", "low-rank-factored"}
        Figure 2 or Figure 3 of Charles, Yin and Rozell (2017), recomputed, or a part
        of one with a decoder of :ref:`ch-closing-the-gap`.

    Examples
    --------
    >>> from esnlib.simulations import Sweep, stored_sweep
    >>> stored_sweep("low-rank").sweep == Sweep.preset("low-rank", "paper")
    True
    """
    stored = resources.files("esnlib.simulations") / "stored"
    checks.choice("kind", kind, sorted(folder.name for folder in stored.iterdir()))
    return load_sweep(str(stored / kind))


@contextmanager
def appending(folder: Path, sweep: Sweep) -> Iterator[rows.Appender]:
    """Lock a folder; yield its finished trials, and a way to add more."""
    for name, value in sweep.extras.items():
        if "<lambda>" in str(value) or " at 0x" in str(value):
            raise ValueError(
                f"{name} is {value.name}, which has no lasting name to store in "
                f"{folder}; define it with def"
            )
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; expected a folder for the results")
    _check_settings(folder, sweep)
    folder.mkdir(parents=True, exist_ok=True)
    # The operating system releases the lock when its holder dies.
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise ValueError(
            f"another sweep is writing to {folder}; "
            "wait for it to end, or choose another folder"
        ) from None
    with lock:
        _check_settings(folder, sweep)  # a writer may have come and gone meanwhile
        if not (folder / SETTINGS).exists():
            _write_settings(folder / SETTINGS, sweep)
        with closing(rows.Appender(folder / TRIALS, sweep)) as appender:
            yield appender


def _check_settings(folder: Path, sweep: Sweep) -> None:
    """Refuse a folder that holds anything but this very sweep."""
    if not (folder / SETTINGS).exists():
        if (folder / TRIALS).exists():
            raise ValueError(
                f"{folder} has a {TRIALS} but no {SETTINGS}, so it cannot be "
                "resumed; choose another folder"
            )
        return
    found, fingerprints = _read_settings(folder / SETTINGS)
    differences = [
        f"{field.name} is {there!r} there and {here!r} here"
        for field in fields(Sweep)
        if (there := getattr(found, field.name)) != (here := getattr(sweep, field.name))
    ]
    differences = differences or [
        f"{name} has the same name, but other code or values"
        for name, fingerprint in _fingerprints(sweep).items()
        if fingerprints.get(name, fingerprint) != fingerprint
    ]
    if differences:
        raise ValueError(
            f"{folder} holds a sweep with different settings "
            f"({'; '.join(differences)}); repeat those, or choose another folder"
        )


def _fingerprints(sweep: Sweep) -> dict[str, str | None]:
    extras = sweep.extras.items()
    return {k: v.fingerprint for k, v in extras if isinstance(v, UserFunction)}


def _write_settings(path: Path, sweep: Sweep) -> None:
    versions = {name: _version(name) for name in ("esnlib", "numpy", "scipy")}
    settings = {name: getattr(sweep, name) for name in _SETTINGS_1}
    document = {
        "format": FORMAT,
        # The oldest version that can say it, so that an older esnlib reads it too.
        "version": VERSION if sweep.extras or sweep.kind not in _KINDS_1 else 1,
        "settings": settings | sweep.extras,
        "created_with": versions | {"python": platform.python_version()},
    }
    optional = {"fingerprints": _fingerprints(sweep), "unused": list(sweep._unused())}
    document |= {key: value for key, value in optional.items() if value}
    draft = path.with_name(f".{path.name}.part")
    with open(draft, "w", encoding="utf-8", newline="\n") as file:
        file.write(json.dumps(document, indent=2, default=str) + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _read_settings(path: Path) -> tuple[Sweep, dict[str, str]]:
    """Return the sweep, and the fingerprints of its functions if it has any."""
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} was not written by an esnlib sweep")
    if document.get("version") not in (1, VERSION):
        raise ValueError(
            f"{path} has format version {document.get('version')!r}, and this "
            f"esnlib reads up to version {VERSION}; upgrade esnlib"
        )
    try:
        settings: dict[str, Any] = document["settings"]
        names = _SETTINGS_1 + [name for name in EXTRAS if name in settings]
        sweep = Sweep(**{name: settings[name] for name in names})
        return sweep, dict(document.get("fingerprints", {}))
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
