"""What all tests share: the built site, a browser, and the rule on skips."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "Agg"
# The tests run side by side, so threads within one would only get in each other's way.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")


def _forbid_skip(report):
    if (
        report.skipped
        and not hasattr(report, "wasxfail")
        and os.environ.get("FAIL_ON_SKIP")
    ):
        report.outcome = "failed"
        report.longrepr = f"FAIL_ON_SKIP is set. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


def pytest_configure(config):
    from booktools import perturb  # late, since numpy must see the settings above

    # Before collection, because some tests draw their networks as they are imported.
    stack = ExitStack()
    stack.enter_context(perturb.if_asked())
    config.add_cleanup(stack.close)


@pytest.fixture(scope="session")
def site():
    """The folder of the built book; BOOK_SITE names another, such as a preview."""
    default = Path(__file__).parent.parent / "_build" / "html"
    folder = Path(os.environ.get("BOOK_SITE", default))
    if not (folder / "index.html").exists():
        pytest.skip("the book is not built: run make book")
    return folder


@pytest.fixture(scope="session")
def site_url(site):
    with pytest.importorskip("booktools.browser").serve(site) as address:
        yield address


# Playwright holds the thread's event loop while it is open, and kernels need that too.
@pytest.fixture(scope="module")
def chromium():
    browser = pytest.importorskip("booktools.browser")
    try:
        with browser.chromium() as started:
            yield started
    except browser.NoBrowserError as error:
        pytest.skip(str(error))
