SAMOVAR := target/release/samovar
# Built by `cargo test` and used by all tests: it has overflow checks, and an optimised build would double test time.
DEBUG_BINARY := target/debug/samovar
CARGO_TEST := cargo test --locked --workspace --exclude samovar-fuzz
# Runs a command with PostgreSQL and MariaDB. A nested call reuses the running servers.
WITH_DATABASES := $(abspath scripts/with-databases.sh)
PYTHON_TOOLS := target/python/bin
PYTHON_SOURCES := --config e2e/ruff.toml e2e scripts assets/dist
REFERENCE_GENERATOR := target/debug/examples/reference

.PHONY: run build dist docs translations bench load fuzz test lint test-build test-windows test-forms test-reference
.PHONY: test-tsql test-rust test-docs test-cases test-faults test-limits test-dist test-browser test-airflow test-install

test bench: export SAMOVAR_CLASSPATH := $(shell scripts/test-jars.sh)
test-%: export SAMOVAR_CLASSPATH := $(shell scripts/test-jars.sh)
# Tests and benchmarks record their runs here, not in your own history.
test bench: export SAMOVAR_DATA_DIR := $(abspath target/test-data)
test-%: export SAMOVAR_DATA_DIR := $(abspath target/test-data)

# Builds Samovar and serves a copy of the examples. `make run ARGS=path/to/project` serves your own files.
run: build
	@test -d target/examples || cp -R assets/examples target/
	$(SAMOVAR) $(or $(ARGS),target/examples)

build:
	@scripts/setup.sh build
	cargo build --locked --release -p samovar

# Builds an archive and a Python wheel in target/dist. `make dist TARGET=x86_64-pc-windows-gnu` cross-builds them.
dist:
	@scripts/setup.sh build $(TARGET)
	cargo build --locked --release -p samovar $(TARGET:%=--target %)
	@scripts/dist.sh target/$(TARGET:%=%/)release/samovar$(if $(findstring windows,$(TARGET)),.exe) $(TARGET)

# Generates docs/steps and, in docs/reference, the commands, environment variables, codes and OpenAPI document.
docs: test-build
	rm -rf docs/steps
	$(REFERENCE_GENERATOR) docs

# Adds the new keys to each catalog in assets/translations, and removes the unused ones.
translations:
	$(CARGO_TEST) --test catalogs -- --ignored update_catalogs

test:
	@scripts/setup.sh test
	$(MAKE) lint
	$(WITH_DATABASES) $(MAKE) test-rust test-docs test-cases test-faults test-limits test-dist test-browser test-airflow

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --exclude samovar-frontend --all-targets -- -D warnings
	cargo clippy --locked -p samovar-frontend --all-targets --target wasm32-unknown-unknown -- -D warnings
	! grep -rnE 'cfg\(.*\b(unix|windows)\b|::unix::|rustix::|libc::' --include='*.rs' --exclude=platform.rs server/src server/engine
	scripts/sidecar.sh check
	shellcheck .ci/run scripts/*.sh e2e/windows/*.sh
	cd e2e/browser && npm run lint
	cd server/engine/script/src/js && $(CURDIR)/e2e/browser/node_modules/.bin/biome check --error-on-warnings
	$(PYTHON_TOOLS)/ruff check $(PYTHON_SOURCES) && $(PYTHON_TOOLS)/ruff format --check $(PYTHON_SOURCES)
	$(PYTHON_TOOLS)/mypy --strict e2e/bench e2e/servers e2e/limits/harness.py scripts
	$(PYTHON_TOOLS)/mypy --strict e2e/faults/harness.py
	MYPYPATH=e2e/bench $(PYTHON_TOOLS)/mypy --strict --ignore-missing-imports e2e/tsql

test-build:
	$(CARGO_TEST) --no-run

# `make test-rust ARGS="--test runs database"` runs some of them.
test-rust:
	$(WITH_DATABASES) $(CARGO_TEST) $(ARGS)

test-docs: test-build
	rm -rf target/docs && $(REFERENCE_GENERATOR) target/docs
	diff -r docs/steps target/docs/steps
	for page in target/docs/reference/*; do diff -u "$${page#target/}" "$$page" || exit 1; done

# Batch size and memory must not affect results, so every case also runs at both extremes, once with unread
# fields pruned. The database cases then run through the JDBC drivers of the same servers.
RUN_CASES := $(WITH_DATABASES) $(DEBUG_BINARY) test e2e/conformance/cases --pending e2e/conformance/pending.txt --jobs 3
test-cases: test-build
	$(RUN_CASES)
	$(RUN_CASES) -- --batch-rows 1
	$(RUN_CASES) -- --batch-rows 2 --memory 0 --record-rows last
	SAMOVAR_JDBC=always SAMOVAR_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 \
		$(WITH_DATABASES) $(DEBUG_BINARY) test e2e/conformance/cases/database --jobs 3
	SAMOVAR_RHINO=always $(WITH_DATABASES) $(DEBUG_BINARY) test e2e/conformance/cases/scripts --jobs 3

test-faults: test-build
	SAMOVAR_BIN=$(DEBUG_BINARY) python3 -m unittest discover e2e/faults

test-limits: test-build
	SAMOVAR_BIN=$(DEBUG_BINARY) python3 -m unittest discover e2e/limits

test-dist: test-build
	packages=$$(scripts/dist.sh $(DEBUG_BINARY)) && SAMOVAR_PACKAGES=$$packages python3 e2e/install/test_installed.py

test-browser: test-build
	cd e2e/browser && SAMOVAR_BIN=$(abspath $(DEBUG_BINARY)) $(WITH_DATABASES) npm test

test-airflow: test-build
	SAMOVAR_BIN=$(DEBUG_BINARY) $(PYTHON_TOOLS)/python e2e/scheduler/test_plugin.py

# `make test` edits the forms of a quarter of the step and entry types. This edits all.
test-forms: test-build
	cd e2e/browser && ALL_FORMS=1 SAMOVAR_BIN=$(abspath $(DEBUG_BINARY)) npm test -- inputs.spec.ts

# Repeats the conformance cases with an independent checker.
test-reference: test-build
	scripts/check-reference.sh $(DEBUG_BINARY)

# Installs HEAD with `cargo install`, and runs the limit tests on that binary. It is too slow for `make test`.
test-install:
	install_directory=$$(mktemp -d) && trap 'rm -rf "$$install_directory"' EXIT && cd "$$install_directory" && \
	cargo install --locked --git file://$(CURDIR) --rev $(shell git rev-parse HEAD) --root . samovar && \
	SAMOVAR_BIN=bin/samovar python3 $(CURDIR)/e2e/install/test_installed.py && \
	SAMOVAR_BIN=bin/samovar python3 -m unittest discover $(CURDIR)/e2e/limits

# Cross-builds for Windows, and runs the file-based cases and the packages under Wine. It is too slow for `make test`.
WINDOWS_TARGET := x86_64-pc-windows-gnu
WINDOWS_BINARY := target/$(WINDOWS_TARGET)/debug/samovar.exe
test-windows:
	@scripts/setup.sh wine $(WINDOWS_TARGET)
	cargo build --locked -p samovar --target $(WINDOWS_TARGET)
	scripts/with-wine.sh e2e/windows/run-cases.sh $(WINDOWS_BINARY)
	packages=$$(scripts/dist.sh $(WINDOWS_BINARY) $(WINDOWS_TARGET)) && \
	SAMOVAR_PACKAGES=$$packages scripts/with-wine.sh python3 e2e/install/test_installed.py

# Parses Samovar's T-SQL with Microsoft's ScriptDom. It needs micromamba and .NET, so it is not part of `make test`.
SCRIPTDOM := $(abspath target/scriptdom)
test-tsql: test-build
	@scripts/setup.sh test
	scripts/setup-scriptdom.sh $(SCRIPTDOM)
	rm -rf target/tsql && mkdir target/tsql
	SAMOVAR_TSQL_DIRECTORY=$(abspath target/tsql) $(CARGO_TEST) export_tsql -- --ignored
	PYTHONPATH=e2e/bench $(PYTHON_TOOLS)/python e2e/tsql/record.py $(DEBUG_BINARY) target/tsql
	DOTNET_ROOT=$(SCRIPTDOM)/lib/dotnet DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 $(SCRIPTDOM)/bin/python e2e/tsql/check.py \
	    $(SCRIPTDOM)/Microsoft.SqlServer.TransactSql.ScriptDom.dll target/tsql

# Load test: five minutes of concurrent runs, WebSockets and previews. Checks every counter and prints server memory.
load:
	$(CARGO_TEST) --test http -- --ignored --nocapture full_history
	$(CARGO_TEST) --test http -- --ignored --nocapture five_minutes

# SUITE lists scripts in e2e/bench. `make bench SUITE=steps ARGS=SortRows` times only the cases of one step.
SUITE := bench pipelines
bench: build
	@scripts/setup.sh test
	for suite in $(SUITE); do \
	    $(WITH_DATABASES) $(PYTHON_TOOLS)/python e2e/bench/$$suite.py --bin $(SAMOVAR) $(ARGS) || exit 1; \
	done

# `make fuzz ARGS="600 mask"` fuzzes one target for ten minutes.
fuzz:
	scripts/fuzz.sh $(or $(ARGS),60)
