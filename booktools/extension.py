"""The book's Sphinx extension, which ``_config.yml`` loads."""

import gc
from pathlib import Path
from typing import Any

from pybtex.backends.plaintext import Backend
from pybtex.plugin import register_plugin
from sphinx.application import Sphinx
from sphinx.config import Config

from booktools import api, assets, downloads, execution, latex, playground, search
from booktools.citations import bibliographies


def _find_bibliographies(app: Sphinx, config: Config) -> None:
    config.bibtex_bibfiles = list(map(str, bibliographies(Path(app.srcdir))))


def setup(app: Sphinx) -> dict[str, Any]:
    # Sphinx keeps most of what it makes, so frequent collections only cost time.
    gc.set_threshold(200_000)
    # Or else each citation searches all installed packages for it.
    register_plugin("pybtex.backends", "plaintext", Backend, force=True)
    app.connect("config-inited", _find_bibliographies)
    for part in (api, assets, downloads, execution, latex, playground, search):
        part.setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
