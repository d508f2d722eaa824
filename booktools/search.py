"""Give each search result an excerpt, from disk too, with its formulas set.

Sphinx fetches every page found, which a browser refuses to do from disk, and cuts its
text anywhere. Here the search page loads the book's paragraphs as a script.
"""

import json
import re
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.config import Config


def _paragraphs(body: str) -> list[tuple[str, str]]:
    """Each paragraph of a page, after the anchor of its section."""
    # Code and signatures hold most of a page's tags, and none of its paragraphs.
    body = re.sub(r'(?s)<pre\b.*?</pre>|<dt class="sig\b.*?</dt>', "", body)
    page = BeautifulSoup(body, "html.parser")
    found = []
    for paragraph in page.select("p:not(.admonition-title, .rubric), .citation"):
        section = paragraph.find_parent("section")
        text = " ".join(paragraph.get_text().split())
        found.append((f"#{section['id']}" if section else "", text))
    return found


def _store(app: Sphinx) -> Path:
    """Kept between builds, since one may write only the pages that have changed."""
    return Path(app.doctreedir, "paragraphs")


def _note_page(
    app: Sphinx, page: str, _template: str, context: dict[str, Any], tree: object
) -> None:
    if page == "search":
        app.add_js_file(app.config.mathjax_path, loading_method="defer")
        app.add_js_file("../excerpts.js")
    elif tree is not None:
        path = _store(app) / f"{page}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(_paragraphs(context["body"])), "utf-8")


def _write_script(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    pages = {
        f"{page}.html": json.loads((_store(app) / f"{page}.json").read_text("utf-8"))
        for page in sorted(app.env.found_docs)
    }
    script = Path(__file__).with_name("excerpts.js").read_text("utf-8")
    text = f"const PARAGRAPHS = {json.dumps(pages)};\n{script}"
    Path(app.outdir, "excerpts.js").write_text(text, "utf-8")


def _no_summaries(_app: Sphinx, config: Config) -> None:
    config.html_show_search_summary = False


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _no_summaries)
    app.connect("html-page-context", _note_page, priority=400)  # before the run links
    app.connect("build-finished", _write_script)
