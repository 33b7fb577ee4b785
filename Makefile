PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find src -name '*_kernel.py' -o -name '*.pxd')

.PHONY: demo test lint bench clean

demo: .venv/installed
	$(BIN)/proflens top examples/shop.ctf --mine -n 8
	@echo
	$(BIN)/proflens timeline examples/shop.ctf --mine --by function -n 3
	@echo
	$(BIN)/proflens leaks examples/shop.ctf
	@echo
	$(BIN)/proflens diff examples/shop.ctf examples/shop_fixed.ctf --mine -m live -n 4
	@echo
	$(BIN)/proflens top examples/cart.v8.json.zst --by package -n 6
	@echo
	$(BIN)/proflens frames examples/game.tharsis.zst --frame-budget 16.6ms

test: lint
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf .venv build dist src/*.egg-info
	find src -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Reinstalling recompiles the kernels, so a stale binary never runs.
.venv/installed: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev-installed: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	npm install --silent --no-save --ignore-scripts --prefix .venv speedscope@1.25.0
	touch $@ .venv/installed
