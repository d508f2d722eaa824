# Each target first creates .venv, if it is missing or out of date.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
BUILD := $(BIN)/jupyter-book build . --all
STRICT := $(BUILD) --warningiserror --keep-going
# A file's tests stay on one worker, which makes their fixtures once.
PYTEST := $(BIN)/python -m pytest --numprocesses=3 --dist=loadfile --no-loadscope-reorder
LIBRARY := --ignore=tests/book --ignore=tests/assignments
PATTERNS ?= 1

.PHONY: book strict serve lab sources quick test perturbed lint bench pdf clean

book: $(READY)
	$(BUILD)

strict: $(READY)
	$(STRICT)

serve: $(READY)
	test -f _build/html/index.html || $(BUILD)
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _build/html

lab: $(READY)
	$(BIN)/python -m booktools.lab

sources: $(READY)
	$(BIN)/python -m booktools.lab --sources

quick: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(PYTEST) --quiet $(LIBRARY) -m "not slow"

test: lint strict
	$(PYTEST)

perturbed: $(READY)
	@status=0; for n in $(PATTERNS); do \
	  PERTURB=$$n $(STRICT) --path-output _build/perturbed || status=1; \
	  PERTURB=$$n $(PYTEST) --quiet $(LIBRARY) -m "not processes" || status=1; \
	  PERTURB=$$n $(PYTEST) --quiet tests/assignments/test_experiments.py || status=1; \
	done; exit $$status

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks

pdf: $(READY)
	@command -v xelatex >/dev/null && command -v latexmk >/dev/null || \
	  { echo "make pdf needs XeLaTeX and latexmk: see book/reference/contributing.md"; exit 1; }
	$(STRICT) --builder latex
	cd _build/latex && latexmk -xelatex -interaction=nonstopmode -halt-on-error -quiet book.tex
	@echo "The PDF is _build/latex/book.pdf"

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@
