# Each target sets up what it needs, in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml setup.py $(wildcard src_ext/*)
PIP := $(BIN)/python -m pip install --quiet
FUZZ_SECONDS ?= 60

.PHONY: demo test test-external test-checked test-installed fuzz lint dist models results clean
.PRECIOUS: $(VENV)/.with-%

demo: $(VENV)/.built
	@mkdir -p build
	@echo "Analysing examples/reviews.csv, whose reviews are made up. The first run also compiles kernels."
	$(BIN)/mcx analyze examples/reviews.csv --group-by product --date-column date --rating-column rating \
		--keep id -o build/demo.xlsx --report build/demo.html

test: $(VENV)/.with-test
	$(BIN)/pytest $(PYTEST_FLAGS)

# Needs spaCy's English model, Stanza and browsers: see docs/contributing.md.
test-external: $(VENV)/.with-external
	$(BIN)/pytest -m external $(PYTEST_FLAGS)

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint src_ext/*.pyx src_ext/*.pxd
	$(BIN)/mypy
	$(BIN)/lint-imports

dist: $(VENV)/.with-dist
	rm -rf dist build/unrepaired
	$(BIN)/python -m build --outdir build/unrepaired
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --strip --wheel-dir dist build/unrepaired/*.whl
	$(BIN)/abi3audit --strict dist/*.whl
	mv build/unrepaired/*.tar.gz dist/

# INSTALLS may name further Pythons to try, and --git.
test-installed: dist
	$(BIN)/python .ci/check_installed.py dist/*.whl $(INSTALLS)

# The kernels with bounds checks and AddressSanitizer, in a copy that shadows the ordinary build. Needs GCC.
CHECKED := PYTHONPATH=$(abspath build/checked/site) NUMBA_BOUNDSCHECK=1 PYTHONMALLOC=malloc \
	NUMBA_CACHE_DIR=$(abspath build/checked/numba) ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
ASAN := $$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so.6)
# GCC's runtime would hide libFuzzer's coverage hooks, so atheris brings one that holds both.
ASAN_WITH_FUZZER := $$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so

build/checked/site: $(SOURCES) $(shell find mcx -name '*.py' -o -name '*.mcx' -o -name '*.npz') | $(VENV)/.built
	rm -rf $@
	MCX_CHECKED_BUILD=1 $(PIP) --no-deps --target $@ .

test-checked: $(VENV)/.with-test build/checked/site
	$(CHECKED) LD_PRELOAD="$(ASAN)" $(BIN)/pytest $(PYTEST_FLAGS)

fuzz: $(VENV)/.with-test $(VENV)/.with-fuzz build/checked/site
	for target in $$($(BIN)/python tests/fuzz/run.py); do \
		$(CHECKED) LD_PRELOAD="$(ASAN_WITH_FUZZER)" \
			$(BIN)/python tests/fuzz/run.py $$target build/fuzz -max_total_time=$(FUZZ_SECONDS) || exit 1; \
	done

# These two read the corpora in MCX_DATA. Each model depends on those before it.
models: $(VENV)/.with-train
	$(BIN)/python training/pieces.py
	$(BIN)/python training/word_kinds.py
	$(BIN)/python training/splitter.py
	$(BIN)/python training/judge.py
	$(BIN)/python training/judge.py --trial --onward
	$(BIN)/python training/refiner.py
	$(BIN)/python training/namer.py
	$(BIN)/python training/sentiment.py
	$(BIN)/python training/blend.py
	$(BIN)/python training/parser.py
	$(BIN)/python training/targets.py

MCX_WORK ?= build/training
$(MCX_WORK)/trial-judge.npz: | $(VENV)/.with-train
	$(BIN)/python training/judge.py --trial --onward

results: $(VENV)/.with-bench $(MCX_WORK)/trial-judge.npz
	$(BIN)/python benchmarks/results.py

clean:
	rm -rf build dist $(VENV) *.egg-info mcx/_ext/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: $(SOURCES) | $(BIN)/python
	@echo "Installing mcx into $(VENV) and compiling its kernels; this takes a few minutes."
	$(PIP) --editable .
	@touch $@

# Tools come from the dependency groups in pyproject.toml.
$(VENV)/.with-%: $(VENV)/.built
	$(PIP) 'pip>=25.1'
	$(PIP) --group $*
	@touch $@
