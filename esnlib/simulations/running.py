"""Running a sweep's trials, on this machine or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from esnlib.numerics import checks
from esnlib.simulations import storage
from esnlib.simulations.results import Record, Results
from esnlib.simulations.sweep import Key, Sweep
from esnlib.simulations.trial import Trial

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def run_sweep(
    sweep: Sweep,
    folder: str | os.PathLike[str] | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> Results:
    """Run every trial of a sweep that its folder does not already hold.

    The :class:`Results` do not depend on the workers, on the order of the trials or on
    interruptions. :ref:`ref-sweeps` lists the folders that are refused.

    Parameters
    ----------
    sweep : Sweep
        The settings.
    folder : path, optional
        Each trial is saved here as it ends, and a second call resumes. Without a
        folder nothing is saved.
    jobs : int
        Number of worker processes; -1 means one for each core.
    scheduler : str, optional
        Address of a Dask scheduler whose workers run the trials instead. If it or they
        do not answer, a ``ConnectionError`` is raised.
    progress : bool
        Whether to show a progress bar on standard error.

    Examples
    --------
    >>> from esnlib.simulations import Sweep, run_sweep
    >>> sweep = Sweep.preset("sparse", gammas=[0.5], rhos=[0.1, 0.9], bases=["haar"])
    >>> errors = run_sweep(sweep).pixels("haar").mean(axis=2)
    >>> (errors < 0.01).tolist()
    [[True], [False]]
    """
    checks.instance("sweep", sweep, Sweep, "a Sweep")
    if jobs != -1:
        checks.integer("jobs, unless -1,", jobs)
    if scheduler is not None and jobs != 1:
        raise ValueError("give jobs or scheduler, not both: a cluster has its workers")
    _dry_run(sweep)
    for reason in sweep._unused().values():
        checks.warn(f"{reason}; the trials run without it")
    saving = nullcontext() if folder is None else storage.appending(Path(folder), sweep)
    with _workers(jobs, scheduler), saving as file:
        records = dict(file.records) if file else {}
        missing = [key for key in sweep.grid if key not in records]
        tasks = (delayed(_work)(key, sweep.trial_at(key)) for key in missing)
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        bar = tqdm(
            total=sweep.size,
            initial=len(records),
            unit="trial",
            smoothing=0,
            disable=not (progress and missing),
        )
        # After Ctrl-C joblib warns of the cancelled tasks, which the user expects.
        with bar, warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning, module="joblib")
            unconverged = sum(not record.converged for record in records.values())
            for key, record in parallel(tasks) if missing else ():
                if file:
                    file.add(key, record)
                records[key] = record
                unconverged += not record.converged
                bar.set_postfix_str(f"{unconverged} not converged", refresh=False)
                bar.update()
    return Results(sweep, records)


def _dry_run(sweep: Sweep) -> None:
    """Raise the error of a bad basis, size or function before a folder is made."""
    smallest, largest = sweep.grid.distinct_sizes[0], sweep.grid.distinct_sizes[-1]
    for basis in sweep.bases:
        trial = sweep.trial_at((basis, *largest, 0))
        trial.signal()
        if sweep.extras:
            sweep.trial_at((basis, *smallest, 0)).run()
    if isinstance(sweep.decoder, str):  # one iteration is enough to meet its limits
        replace(trial, max_iter=1).run()
    else:
        trial._store()


def _work(key: Key, trial: Trial) -> tuple[Key, Record]:
    outcome = trial.run()
    # Rounded here, so that results in memory equal those read back from a file.
    return key, Record(
        float(f"{outcome.error:.6g}"),
        bool(outcome.recovery.converged),
        int(outcome.recovery.iterations),
        round(outcome.seconds, 4),
    )


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the sweep's own process, and end if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Elsewhere an orphan keeps its parent's id, and joblib ends it once it is idle.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _workers(jobs: int, address: str | None) -> Iterator[None]:
    """Send joblib's tasks to local processes, or to a Dask scheduler's workers."""
    if address is None:
        start = {"initializer": _start_worker, "initargs": (os.getpid(),)}
        with parallel_config("loky", n_jobs=jobs, **start):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "a scheduler needs Dask, which is not installed; "
            'from the repository, run pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"no Dask scheduler answers at {address} ({error})"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(
                f"the Dask scheduler at {address} has no workers; "
                f"start some with: dask worker {address}"
            ) from None
        with parallel_config("dask", n_jobs=-1):
            yield
