PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check

.PHONY: run test test-browser test-hub test-serving-runtime test-slow test-tfx lint

run: .venv/installed
	$(BIN)/python -m trainer.task run --train chat --heads lstm,bag
	@echo "Before those two, run: . $(BIN)/activate"

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -m "not slow"

# Kills, clusters and whole searches.
test-slow: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 -m slow

# Needs Chromium or Chrome on PATH.
test-browser: .venv/installed-dev
	$(BIN)/python -m pytest tests/serving/server/browser

# Downloads the two recommended encoders from Hugging Face.
test-hub: .venv/installed-dev
	EMOJIFY_TEST_HUB=1 $(BIN)/python -m pytest tests/trainer/encoders/test_hub.py

# Exports must give the same answers on the TensorFlow release that TensorFlow Serving is built from.
test-serving-runtime: .venv/installed-dev .venv-serving/installed
	SERVING_PYTHON=.venv-serving/bin/python $(BIN)/python -m pytest tests/serving/test_stock_server.py

test-tfx: .venv-tfx/installed
	.venv-tfx/bin/python -m pytest --disable-warnings tests/trainer/pipeline

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed

.venv-serving/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --no-compile 'tensorflow==2.20.*' 'tensorflow-text==2.20.*'
	touch $@

# TFX holds several libraries below the versions in constraints.txt.
.venv-tfx/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --no-compile --editable '.[encoder,tfx]' hypothesis pytest
	touch $@
