"""Tests that take ``name`` run on every page; ``chapter``, on those with code."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
# The build has run every page. A real kernel adds live widgets and older versions, and
# these have between them a slider, a menu, cvxpy, wavelets, a sweep and the upload.
SAMPLE = [
    "book/intro",
    "book/background/compressed-sensing",
    "book/simulations/real-signals",
    "book/reference/your-own",
]
ALL_DOWNLOADS = bool(os.environ.get("ALL_DOWNLOADS"))


def pytest_generate_tests(metafunc):
    pages = {
        path.relative_to(ROOT).with_suffix("").as_posix(): path.read_text("utf-8")
        for path in sorted((ROOT / "book").rglob("*.md"))
        if ".ipynb_checkpoints" not in path.parts
    }
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", pages)
    if "chapter" in metafunc.fixturenames:
        notebooks = [
            name for name, text in pages.items() if text.startswith("---\njupytext")
        ]
        if metafunc.definition.get_closest_marker("download") and not ALL_DOWNLOADS:
            notebooks = SAMPLE
        metafunc.parametrize("chapter", notebooks)


@pytest.fixture
def new_page(chromium):
    pages = []

    def make(**options):
        pages.append(chromium.new_page(**options))
        return pages[-1]

    yield make
    for page in pages:
        page.close()
