# Every target sets up what it needs in .venv. Name another interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

CLUSTERS ?= s3 ray spark hadoop

.PHONY: run test test-clusters lint benchmark clean

run: $(VENV)/installed-core
	$(BIN)/sengi run wordcount -D sengi.output.overwrite=true samples/ferry.txt build/counts
	@echo "The ten commonest words in build/counts/part-r-00000:"
	@sort -k2,2nr -k1,1 build/counts/part-r-00000 | sed 10q

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -q -n 2 $(ARGS)

# Starts real servers, which need Linux, Java, Maven and micromamba. Choose some with `CLUSTERS="s3 ray"`.
test-clusters: $(VENV)/installed-clusters
	$(BIN)/python -m clusters $(CLUSTERS) -- python -m pytest -q -m cluster $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/installed-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) build dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Sengi needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-core: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/installed-clusters: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[dev,hdfs,ray,s3,spark]'
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@
