"""Build a few pages, report their faults and take their pictures.

python -m booktools.preview book/sparse/sparse-inputs.md --out _build/preview
"""

import argparse
import contextlib
import io
import re
import sys
from pathlib import Path
from typing import Any

import yaml
from jupyter_book.sphinx import build_sphinx
from PIL import Image

from booktools import ROOT, browser

_BIBLIOGRAPHY = "book/reference/bibliography"
_MISSING = re.compile(
    r"undefined label|not found|unknown document|term not in glossary|cross-reference"
)
_SLICE = 1500  # pixels, about as tall as an image viewer shows without shrinking
_PHONES_ACROSS = 4


def build(pages: list[str], out: Path, source: Path = ROOT, **config: Any) -> list[str]:
    """Build pages into ``out / "html"``, and return the warnings."""
    root = "book/intro" if "book/intro" in pages else "booktools/preview-root"
    chapters = [{"file": page} for page in pages if page not in (root, _BIBLIOGRAPHY)]
    parts = [{"numbered": 2, "chapters": chapters}] if chapters else []
    parts.append({"chapters": [{"file": _BIBLIOGRAPHY}]})
    out.mkdir(parents=True, exist_ok=True)
    toc = out / "preview-toc.yml"
    toc.write_text(
        yaml.safe_dump({"format": "jb-book", "root": root, "parts": parts}), "utf-8"
    )
    status, log = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(status), contextlib.redirect_stderr(log):
        build_sphinx(
            source,
            out / "html",
            noconfig=True,
            path_config=source / "_config.yml",
            confoverrides={
                "external_toc_path": str(toc),
                "latex_individualpages": False,
                "book_hidden_checks": True,
                **config,
            },
            freshenv=True,
            force_all=True,
        )
    for line in re.findall(r"page \d+ of .* of CPU", status.getvalue()):
        print(line)
    text = re.sub(r"\x1b\[[\d;]*m", "", log.getvalue())
    warnings = re.split(r"\n(?=[^\n]*(?:WARNING|ERROR|CRITICAL): )", text)
    return [warning.strip() for warning in warnings if warning.strip()]


def _names_elsewhere(pages: list[str]) -> set[str]:
    """The labels and names of the pages that are left out."""
    names = set()
    for path in (ROOT / "book").rglob("*.md"):
        if path.relative_to(ROOT).with_suffix("").as_posix() not in pages:
            pattern = r"^\(([\w-]+)\)=|\$\$ *\(([\w-]+)\)|(?:label|name): *([\w-]+)"
            found = re.findall(pattern, path.read_text(encoding="utf-8"), re.MULTILINE)
            names |= {path.stem, *map("".join, found)}
    return names


def _save_slices(picture: bytes, stem: Path, across: int) -> None:
    """Cut a tall screenshot into strips, and save them ``across`` to a sheet."""
    Image.MAX_IMAGE_PIXELS = None
    whole = Image.open(io.BytesIO(picture))
    for old in stem.parent.glob(f"{stem.name}-[0-9][0-9].png"):
        old.unlink()
    tops, pitch = range(0, whole.height, _SLICE), whole.width + 10
    for number, first in enumerate(range(0, len(tops), across), start=1):
        sheet = Image.new("RGB", (pitch * across - 10, _SLICE), "grey")
        for column, top in enumerate(tops[first : first + across]):
            box = (0, top, whole.width, min(top + _SLICE, whole.height))
            sheet.paste(whole.crop(box), (column * pitch, 0))
        sheet.save(f"{stem}-{number:02}.png", compress_level=1)


def photograph(pages: list[str], out: Path, *, dark: bool, folded: bool) -> list[str]:
    """Save screenshots in ``out / "screenshots"``, and return the faults seen."""
    folder = out / "screenshots"
    folder.mkdir(exist_ok=True)
    faults = []
    with browser.serve(out / "html") as site, browser.chromium() as chromium:
        for name in pages:
            page = chromium.new_page(color_scheme="dark" if dark else "light")
            faults += [
                f"{name}: {f}" for f in browser.visit(page, f"{site}/{name}.html")
            ]
            print(f"{name} weighs {browser.weight(page) / 1e6:.2f} MB")
            if not folded:
                browser.unfold(page)
            for screen, size in browser.SCREENS.items():
                page.set_viewport_size(size)
                faults += [f"{name} ({screen}): {f}" for f in browser.inspect(page)]
                _save_slices(
                    page.screenshot(full_page=True, animations="disabled"),
                    folder / f"{Path(name).name}-{screen}",
                    _PHONES_ACROSS if screen == "phone" else 1,
                )
            page.close()
    print(
        f"screenshots are in {folder}, as PAGE-desktop-01.png, PAGE-phone-01.png, ..."
    )
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m booktools.preview",
        description="Build a few pages, report their faults and take their pictures.",
    )
    add = parser.add_argument
    add("pages", nargs="+", type=Path, metavar="PAGE", help="a .md file under book/")
    add("--out", type=Path, default=ROOT / "_build" / "preview", help="where to build")
    add("--reuse", action="store_true", help="keep outputs though esnlib has changed")
    add("--no-browser", action="store_true", help="build only")
    add("--dark", action="store_true", help="use the dark theme")
    add("--folded", action="store_true", help="leave solutions and hidden code shut")
    options = parser.parse_args()
    pages = []
    for path in map(Path.resolve, options.pages):
        if not (
            path.suffix == ".md" and path.is_file() and ROOT / "book" in path.parents
        ):
            parser.error(f"{path} is not a .md file under {ROOT / 'book'}")
        pages.append(path.relative_to(ROOT).with_suffix("").as_posix())
    out = options.out.resolve()

    elsewhere = _names_elsewhere(pages)
    faults = [
        warning
        for warning in build(pages, out, book_reuse_outputs=options.reuse)
        if "\n" in warning
        or not _MISSING.search(warning)
        or elsewhere.isdisjoint(re.findall(r"[\w-]+", warning.partition("WARNING")[2]))
    ]
    built = all((out / "html" / f"{page}.html").exists() for page in pages)
    if built and not options.no_browser:
        try:
            faults += photograph(pages, out, dark=options.dark, folded=options.folded)
        except browser.NoBrowserError as error:
            print(f"no screenshots: {error}")
    print(*faults or ["no faults found"], sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
