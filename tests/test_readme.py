"""The README's example, run as a reader would: outside the checkout."""

import os
import re
import subprocess
import sys

import pytest


@pytest.fixture
def readme(pytestconfig):
    return (pytestconfig.rootpath / "README.md").read_text("utf-8")


def run(folder, *arguments):
    python = os.environ.get("READER_PYTHON", sys.executable)
    return subprocess.check_output([python, *arguments], cwd=folder, text=True)


@pytest.mark.slow
def test_the_example_prints_what_its_comments_say(readme, tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", readme, re.S)
    promised = re.findall(r"# ([\d.]+%)$", code, re.M)
    assert len(promised) == 2
    assert re.findall(r"[\d.]+%", run(tmp_path, "-c", code)) == promised


@pytest.mark.slow
def test_the_installed_package_is_typed_and_has_its_command(tmp_path):
    code = "import esnlib, os; print(*os.listdir(esnlib.__path__[0]))"
    assert {"py.typed", "__init__.pyi"} <= set(run(tmp_path, "-c", code).split())
    rows = "\n".join(str(int(n == 7)) for n in range(50))
    (tmp_path / "my.csv").write_text(rows, "utf-8")
    assert '"relative_mse"' in run(
        tmp_path, "-m", "esnlib", "recall", "my.csv", "--json"
    )


def test_the_links_lead_to_files(readme, pytestconfig):
    targets = re.findall(r"\]\(([^)]+)\)", readme)
    assert targets
    assert [t for t in targets if not (pytestconfig.rootpath / t).exists()] == []
