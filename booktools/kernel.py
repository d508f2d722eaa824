"""Run a notebook as a reader would: in a new kernel, in an empty folder."""

import os
import subprocess
import sys
import tempfile

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from booktools import ROOT

CELL_SECONDS = 900


def run(notebook: NotebookNode, *, python: str = sys.executable) -> None:
    """Fill in a notebook's outputs; raise ``CellExecutionError`` if a cell fails."""
    command = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    command += ["--HistoryManager.enabled=False"]

    class Manager(AsyncKernelManager):
        # A kernel named "python3" may belong to some other environment.
        kernel_spec = KernelSpec(argv=command, language="python")

    unwanted = ("MPLBACKEND", "PYTHONPATH", "ESNLIB_STATIC")
    environment = {k: v for k, v in os.environ.items() if k not in unwanted}
    if python == sys.executable:
        # The library of this checkout, even if the one installed is another's.
        environment["PYTHONPATH"] = str(ROOT)
    client = NotebookClient(
        notebook,
        kernel_manager_class=Manager,
        timeout=CELL_SECONDS,
        startup_timeout=300,
        # By default, output that is four seconds late is dropped in silence.
        iopub_timeout=120,
        raise_on_iopub_timeout=True,
        record_timing=False,
        store_widget_state=False,
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        client.execute(cwd=folder, env=environment, stderr=subprocess.DEVNULL)
