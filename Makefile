PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
WINE_FOLDER ?= build/wine

.PHONY: demo test test-rest test-all test-windows lint verify bench

demo: $(VENV)/.installed
	@rm -rf build/demo
	$(BIN)/bellmark grade examples/class --assignment examples/demo.yaml --out build/demo
	@for student in s003 s002; do \
		printf '\n--- What %s is told ---\n' $$student; \
		$(BIN)/bellmark check examples/class/$$student --assignment examples/demo.yaml; \
		test $$? -le 1 || exit 1; \
	done
	@printf '\nTo see this class in the browser, run: %s\n' '$(BIN)/bellmark serve build/demo'

# The fast tier: the tests that are marked `fast`. It must take less than a minute on two cores.
test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto -m fast

test-rest: $(VENV)/.installed-test
	$(BIN)/pytest -n auto -m 'not fast'

test-all: $(VENV)/.installed-test
	$(BIN)/pytest -n auto

test-windows: $(VENV)/.installed-test
	PATH="$(abspath $(BIN)):$$PATH" bash .ci/wine.sh $(WINE_FOLDER)
	BELLMARK_WINE="$(abspath $(WINE_FOLDER))" $(BIN)/pytest tests/student/test_systems.py -k windows

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verify: $(VENV)/.installed
	$(BIN)/bellmark verify --assignment course

bench: $(VENV)/.installed
	$(BIN)/python benchmarks/run.py

$(VENV)/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,$*]'
	@touch $@
