PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.run
	$(BIN)/streamlit run app.py

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.run: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e .
	touch $@

.venv/.dev: .venv/.run
	$(BIN)/pip install -e ".[dev]"
	touch $@
