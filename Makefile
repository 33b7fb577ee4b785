PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py web/package-lock.json \
	$(shell find src -name '*_kernel.py' -o -name '*.pxd') $(shell find web/src -type f)
BUILDING := "Compiling proflens, which takes a few minutes."

.PHONY: chromium demo test lint bench fuzz clean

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
	@echo
	$(BIN)/proflens frames examples/orbits.proflens --show worst
	@echo
	@if [ -t 1 ]; then $(BIN)/proflens view examples/shop.ctf --source-root examples; else \
		mkdir -p build && $(BIN)/proflens export examples/shop.ctf --to html -o build/shop.html && \
		echo "$(CURDIR)/build/shop.html"; fi

test: lint chromium
	$(BIN)/pytest

lint: .venv/dev-installed web/node_modules/.bin/tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd web && npm run --silent check

bench: .venv/dev-installed chromium
	$(BIN)/python -m benchmarks $(ARGS)

# The package is built again, beside the ordinary one: with bounds checks, and with clang's
# AddressSanitizer and coverage, whose run time comes with atheris.
fuzz: .venv/dev-installed
	CC=clang LDSHARED='clang -shared' CFLAGS='-fsanitize=address,fuzzer-no-link' PROFLENS_CHECKED=1 \
		$(BIN)/python setup.py --quiet build --build-base build/fuzz --build-lib build/fuzz/lib
	PYTHONPATH=build/fuzz/lib:tests PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
		$(BIN)/python -m fuzzing $(ARGS)

clean:
	rm -rf .venv web/node_modules src/proflens/api/viewer/static build dist src/*.egg-info
	find src -name '*.so' -delete

# Installed only for root, as in CI; anyone else is told how.
chromium:
	@[ -n "$$PROFLENS_CHROMIUM" ] || command -v chromium >/dev/null || { [ "$$(id -u)" = 0 ] && \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qqy chromium >/dev/null; } || \
		{ echo "Install Chromium (sudo apt-get install chromium), or set PROFLENS_CHROMIUM." >&2; exit 1; }

# After the package, whose build installs only what it needs itself.
web/node_modules/.bin/tsc: web/package-lock.json | .venv/dev-installed
	cd web && npm ci --silent --ignore-scripts
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Reinstalling recompiles the kernels, so a stale binary never runs.
.venv/installed: $(BUILD_INPUTS) | $(BIN)/python
	@echo $(BUILDING)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev-installed: $(BUILD_INPUTS) | $(BIN)/python
	@echo $(BUILDING)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	npm install --silent --no-save --ignore-scripts --prefix .venv speedscope@1.25.0
	touch $@ .venv/installed
