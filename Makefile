# Needs only Python 3.11 or later. uv is installed into .tools, and builds .venv from uv.lock.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test test-deployment verify-kills fuzz lint generate verify verify-codons verify-expression verify-groups verify-gammamap verify-orthologs verify-evidence benchmark install

run: $(READY)
	$(BIN)/adaptrace run

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

test-deployment: $(READY)
	$(BIN)/pytest tests/deployment --numprocesses 4 $(ARGS)

fuzz: $(READY)
	$(BIN)/python -m tests.verification.fuzzing $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint --config results="$$(mktemp -d)"

generate: $(READY)
	$(BIN)/python -m adaptrace.config.describe

verify: $(READY)
	$(BIN)/python -m tests.verification.calibration $(ARGS)

verify-codons: $(READY)
	$(BIN)/python -m tests.verification.search_and_estimates $(ARGS)

verify-expression: $(READY)
	$(BIN)/python -m tests.verification.expression_levels $(ARGS)

verify-groups: $(READY)
	$(BIN)/python -m tests.verification.group_levels $(ARGS)

verify-gammamap: $(READY)
	$(BIN)/python -m tests.verification.gammamap_ranks
	$(BIN)/python -m tests.verification.gammamap_robustness

verify-orthologs: $(READY)
	$(BIN)/python -m tests.verification.ortholog_levels $(ARGS)

verify-kills: $(READY)
	$(BIN)/python -m tests.verification.kill_trials $(ARGS)

verify-evidence: $(READY)
	$(BIN)/python -m tests.verification.evidence_levels tables
	$(BIN)/python -m tests.verification.evidence_levels clades

benchmark: $(READY)
	$(BIN)/python -m tests.benchmarks $(ARGS)

install: $(READY)

.tools/bin/uv:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

$(READY): pyproject.toml uv.lock | .tools/bin/uv
	.tools/bin/uv sync --frozen --compile-bytecode --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	touch $@
