PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/has-solver
	$(BIN)/hwanneal demo

# make test EXTRAS="cluster gpu" also runs the tests that need those.
test: .venv/has-test $(EXTRAS:%=.venv/has-%)
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/has-solver
	$(BIN)/python docs/make_api.py

# make benchmark DATA=folder [GF180=file] [SECTIONS="speed small"]
benchmark: .venv/has-bench .venv/has-cluster $(if $(filter gpu,$(SECTIONS)),.venv/has-gpu) $(if $(filter dense gpu,$(or $(SECTIONS),dense)),.venv-dense/ready)
	$(BIN)/python -m benchmarks $(SECTIONS) --data $(DATA) $(if $(GF180),--gf180 $(GF180)) --dense-python .venv-dense/bin/python

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-solver: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# These two peers pin libraries that hwanneal uses, and bring PyTorch.
.venv-dense/ready:
	$(PYTHON) -m venv .venv-dense
	.venv-dense/bin/pip install --quiet "mindquantum>=0.11,<0.13" "simulated-bifurcation>=2,<3"
	touch $@
