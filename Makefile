PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get --quiet --yes

.PHONY: browsers check-install demo test

demo: .venv/installed
	$(BIN)/shape-assembly compare --episodes 100 --agents random,greedy,frn-paper,frn-vertex,oracle

test: .venv/installed-dev browsers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist worksteal -q

check-install: .venv/installed-dev
	$(BIN)/python tests/check_install.py

# The pages are tested in Debian's browsers. On another system, put yours and their drivers on PATH.
browsers: | $(BIN)/pip
	command -v chromedriver && { command -v firefox-esr || command -v firefox; } || { $(APT) update \
		&& $(APT) install --no-install-recommends chromium chromium-driver firefox-esr fonts-dejavu-core; }
	command -v geckodriver || $(MAKE) $(BIN)/geckodriver || echo "Firefox cannot be tested without geckodriver."

# Debian 12 has no driver for Firefox.
$(BIN)/geckodriver:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/geckodriver" --channel conda-forge geckodriver
	ln -s ../geckodriver/bin/geckodriver $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch .venv/installed $@
