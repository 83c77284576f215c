# Each target sets up what it needs. Only the first install uses the network.
PYTHON ?= python3
# The versions that we test. `make book CONSTRAINTS=` lets pip choose.
CONSTRAINTS ?= constraints.txt

BIN := .venv/bin
INSTALLED := .venv/.installed
BUILT := _build/.built
SOURCES := _config.yml _toc.yml \
	$(shell find book notebooks helpers -type f ! -name '*.pyc' ! -path '*/.*' ! -path '* *')

.PHONY: book test lab lint bench clean

book: $(BUILT)
	@echo "Open _build/html/index.html in a browser."

test: $(BUILT)
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lab: $(INSTALLED)
	$(BIN)/jupyter-lab notebooks

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf _build

$(INSTALLED): pyproject.toml $(CONSTRAINTS)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed, as in: make book PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(addprefix --constraint ,$(CONSTRAINTS)) --editable '.[dev]'
	touch $@

$(BUILT): $(INSTALLED) $(SOURCES)
	rm -rf _build
	$(BIN)/jupyter-book build . --all --warningiserror --nitpick --keep-going
	touch $@
