"""The reader's folder of notebooks."""

import os
import posixpath
import re
import subprocess
import sys
import zipfile

import pytest

nbformat = pytest.importorskip("nbformat")
notebooks = pytest.importorskip("booktools.notebooks")
workspace = pytest.importorskip("booktools.workspace")

FIRST = "01-first.ipynb"


@pytest.fixture
def write(tmp_path):
    """Write a small book, and update its workspace; give what is out of date."""
    (tmp_path / "book").mkdir()
    (tmp_path / "book/intro.md").write_text("# Title\n")

    def run(address="", **chapters):
        settings = f"title: Title\nrepository: {{url: '{address}', branch: main}}"
        (tmp_path / "_config.yml").write_text(settings)
        files = [{"file": f"book/{name}"} for name in chapters]
        (tmp_path / "_toc.yml").write_text(
            f"root: book/intro\nparts: [{{caption: I, numbered: 2, chapters: {files}}}]"
        )
        for name, text in chapters.items():
            (tmp_path / f"book/{name}.md").write_text(f"(ch-{name})=\n# {name}\n{text}")
        return workspace.update(notebooks.Book(tmp_path), tmp_path / "workspace")

    return run


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def code(source):
    return f"```{{code-cell}} ipython3\n{source}\n```\n"


def text_of(path):
    return "\n\n".join(cell.source for cell in nbformat.read(path, 4).cells)


def edited(change):
    def edit(path):
        notebook = nbformat.read(path, 4)
        change(notebook)
        nbformat.write(notebook, path)

    return edit


CHANGES = {
    "code": edited(lambda book: book.cells[1].update(source="mine")),
    "note": edited(lambda book: book.cells.append(nbformat.v4.new_markdown_cell("me"))),
    "run": edited(
        lambda b: b.cells[1].outputs.append(nbformat.v4.new_output("stream"))
    ),
    "metadata lost": edited(lambda book: book.metadata.clear()),
    "damaged": lambda path: path.write_bytes(path.read_bytes()[:200]),
    "no notebook": lambda path: path.write_text("[]"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_readers_notebook_is_kept_and_a_newer_one_announced(write, folder, change):
    write(first=code("old"))
    change(folder / FIRST)
    mine = (folder / FIRST).read_bytes()
    assert write(first=code("new")) == [FIRST]
    assert f"kept:** [{FIRST}]" in text_of(folder / notebooks.CONTENTS)
    write(other="", first=code("new"))  # the chapter gets another number
    assert (folder / FIRST).read_bytes() == mine

    (folder / FIRST).rename(folder / "mine.ipynb")
    assert write(first=code("new")) == []
    assert "new" in text_of(folder / FIRST)
    assert "kept:" not in text_of(folder / notebooks.CONTENTS)


def test_a_change_of_the_readers_alone_is_no_news(write, folder):
    write(first=code("old"))
    CHANGES["code"](folder / FIRST)
    assert write(first=code("old")) == []
    assert "mine" in text_of(folder / FIRST)


def test_a_notebook_that_was_only_opened_follows_the_book(write, folder):
    write(first=code("old"))
    edited(lambda book: book.metadata.language_info.update(version="3"))(folder / FIRST)
    (folder / "copy.ipynb").write_bytes((folder / FIRST).read_bytes())
    assert write(first=code("new")) == []
    assert "new" in text_of(folder / FIRST)
    write(other="", first=code("new"))
    assert not (folder / FIRST).exists() and (folder / "02-first.ipynb").exists()
    assert (folder / "copy.ipynb").exists()


def test_formulas_and_references_survive_quotations_and_lists(write, folder):
    first = r"""
````{prf:theorem} Name
:label: thm-a
If $a +
b$ is `{eq}` small,

$$
a_1 % why
= b_1
$$ (eq-a)

```{dropdown} Why
Because.
```
````

1. Item

   $$
   c
   $$ (eq-b)
"""
    write(
        first=first, second="{prf:ref}`thm-a`, {eq}`eq-b`, {ref}`back\nhere <ch-first>`"
    )
    text = re.sub(r" ?\\(begin|end)\{equation\*\} ?", "", text_of(folder / FIRST))
    assert "> **Theorem 1.1 (Name)**\n>\n> If $a + b$ is `{eq}` small," in text
    assert "\n> $$a_1 = b_1 \\tag{1.1}$$\n>\n> > <details><summary><b>Why" in text
    assert "1. Item\n\n   $$c \\tag{1.2}$$" in text
    link = f"({FIRST}#cell-id=thm-a)"
    expected = f"[Theorem 1.1]{link}, [(1.2)]{link}, [back here]({FIRST})"
    assert expected in text_of(folder / "02-second.ipynb")


def test_prose_after_a_solution_is_not_folded_with_it(write, folder):
    exercise = "```{exercise}\n:label: ex-a\nWhy?\n```\n"
    solution = "```{solution-start} ex-a\n```\nSo.\n```{solution-end}\n```\n"
    write(first=exercise + solution + "Onward.")
    cells = nbformat.read(folder / FIRST, 4).cells
    assert cells[2].metadata["jp-MarkdownHeadingCollapsed"]
    assert [cell.source for cell in cells[2:5]] == [
        "#### Solution to Exercise 1.1", "So.", "#### Continued\n\nOnward.",
    ]  # fmt: skip


def test_a_download_links_to_the_hosted_site(write, tmp_path):
    write("https://github.com/Owner/name", first="{ref}`ch-second`", second="")
    book = notebooks.Book(tmp_path)
    link = "[second](https://owner.github.io/name/book/second.html)"
    assert link in book.standalone(book.pages["book/first"]).cells[-1].source


def test_the_zip_is_the_workspace_and_its_links_lead_somewhere(site, tmp_path):
    workspace.prepare(tmp_path / "workspace")
    with zipfile.ZipFile(site / "notebooks/workspace.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert files == {
        path.relative_to(tmp_path).as_posix(): path.read_text("utf-8")
        for path in tmp_path.rglob("*.*")
    }
    books = {name: nbformat.reads(text, 4) for name, text in files.items()}
    reached = set()
    for name, book in books.items():
        nbformat.validate(book)
        text = "\n".join(c.source for c in book.cells if c.cell_type == "markdown")
        for path, cell in re.findall(r"\]\(([\w./-]+)(?:#cell-id=([^)]+))?\)", text):
            target = posixpath.normpath(f"{posixpath.dirname(name)}/{path}")
            assert cell in ["", *(c.id for c in books[target].cells)]
            reached.add(target)
    assert reached == set(books)

    assignments = [text for name, text in files.items() if "assignments/hw" in name]
    assert len(assignments) == len(list(site.glob("book/assignments/hw*.html"))) >= 5
    for text in assignments:
        assert "YOUR CODE HERE" in text
        assert "BEGIN SOLUTION" not in text and "HIDDEN TESTS" not in text


@pytest.mark.skipif(os.name != "posix", reason="Binder runs Linux")
def test_binder_starts_without_the_instructors_menus(pytestconfig):
    pytest.importorskip("jupyterlab")
    code = """from jupyterlab_server.config import get_static_page_config
disabled = get_static_page_config().get("disabledExtensions", {})
print(disabled.get("@jupyter/nbgrader"))"""
    command = [sys.executable, "-c", code]
    start = pytestconfig.rootpath / "binder/start"
    assert subprocess.check_output([start, *command], text=True) == "True\n"
