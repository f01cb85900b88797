export CGO_ENABLED := 0

GOLANGCI_VERSION := v2.15.0
GOLANGCI_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/driftless/golangci-lint-$(GOLANGCI_VERSION)
GOLANGCI := $(GOLANGCI_DIR)/golangci-lint

PAGE := internal/ops/console/page

RUFF_VERSION := 0.17.8
MYPY_VERSION := 2.5.0
PYTHON_TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/driftless/python-lint-$(RUFF_VERSION)-$(MYPY_VERSION)
PYTHON_FILES := tests/internal/lake/read.py tests/servers/clickhouse/front.py

.PHONY: browser build dist fmt fuzz lint lint-python docs unit test matrix race stored test-dameng interop soak demo tutorial bench

BINARY ?= bin/driftless

# The version and the commit come from git, even where GOFLAGS turns that off. Go would fail
# in a clone that git refuses to read, such as another user's.
STAMP := $(shell git rev-parse HEAD >/dev/null 2>&1 && echo -buildvcs=auto || echo -buildvcs=false)

# $(call with-dm-driver,DIR,PACKAGE,VERB) starts a go command that has Dameng's driver imported into a package.
# The driver is in no registry. A copy of go.mod names it, so the checkout stays as it is.
define with-dm-driver
@test -f "$(DM_DRIVER)/go.mod" || { echo "DM_DRIVER must be the directory with the driver's go.mod."; exit 1; }
set -e; work=$$(mktemp -d); trap 'rm -r "$$work"' EXIT; \
driver=$$(cd "$(DM_DRIVER)" && pwd); module=$$(cd "$$driver" && go list -m); \
cp go.mod go.sum "$$work"; \
go mod edit -require "$$module@v0.0.0" -replace "$$module=$$driver" "$$work/go.mod"; \
printf 'package $(2)\n\nimport _ "%s"\n' "$$module" > "$$work/dm.go"; \
printf '{"Replace": {"$(1)/dm.go": "%s/dm.go"}}' "$$work" > "$$work/overlay.json"; \
go $(3) -mod=mod -modfile "$$work/go.mod" -overlay "$$work/overlay.json"
endef

build:
ifdef DM_DRIVER
	$(call with-dm-driver,cmd/driftless,main,build) $(STAMP) -o "$(BINARY)" ./cmd/driftless
else
	go build $(STAMP) -o "$(BINARY)" ./cmd/driftless
endif

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

dist: build
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build $(STAMP) -trimpath -ldflags '-s -w' -o bin/dist/driftless ./cmd/driftless; \
		DRIFTLESS_HOST_BINARY="$(BINARY)" release/package.sh bin/dist/driftless $${platform%/*} $${platform#*/} dist; \
	done
	cd dist && sha256sum driftless_* > SHA256SUMS

fmt: $(GOLANGCI)
	$(GOLANGCI) fmt

lint: $(GOLANGCI) lint-python
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Run make fmt for:" $$unformatted; exit 1; }
	go vet -tags interop ./...
	$(GOLANGCI) run
	npx --yes --package typescript@7.1.2 tsc --noEmit --strict --allowJs --checkJs --target es2022 --module es2022 $(PAGE)/main.js
	npx --yes @biomejs/biome@2.6.11 lint --error-on-warnings $(PAGE)
	go run ./internal/config/gendocs -check
	go run ./release/licences | diff docs/licences.md - || { echo "Run make docs."; exit 1; }

lint-python: $(PYTHON_TOOLS)/bin/mypy
	$(PYTHON_TOOLS)/bin/ruff check --no-cache --extend-select ANN,BLE $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/ruff format --no-cache --check $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/mypy --strict --ignore-missing-imports --cache-dir /dev/null $(PYTHON_FILES)

docs:
	go run ./internal/config/gendocs
	go run ./release/licences > docs/licences.md

# A test that asks tests/servers for a server is left out. With no PATH, none can find another program.
unit:
	go test -vet=off -timeout 1m -exec 'env PATH= DRIFTLESS_TEST_UNIT=1' $$(go list ./... | grep -v /tests/)

# The packages outside tests of which `make unit` runs only a part.
SERVER_PACKAGES = $(shell go list -test -f '{{.ImportPath}} {{.Deps}}' ./... | sed -n '\|/tests/servers|s/^\([^ ]*\)\.test .*/\1/p')

# Go's test cache cannot see that the end-to-end tests depend on the binary. Vet is part of
# lint. Most packages spend half their time waiting, so four run at once, the slowest first.
TEST_ON_SERVERS = go test -vet=off -count=1 -timeout 1h -p 4 ./tests/scenarios ./tests/faults \
	$(filter-out %/soak,$(SERVER_PACKAGES) $(shell go list ./tests/...))

# The soak's timeouts are short, so its one seed runs alone.
test: unit build browser
	$(TEST_ON_SERVERS) -short
	go test -vet=off -count=1 ./tests/faults/soak -first-seed 8 -seeds 1

matrix: build browser race
	$(TEST_ON_SERVERS) -skip '^TestScenarios$$'
	go test -vet=off -count=1 -timeout 1h ./tests/versioned -stores starrocks,clickhouse
	go test -vet=off -count=1 -timeout 2h -parallel 4 ./tests/scenarios -pairs all $(ARGS)
	go test -vet=off -count=1 -timeout 1h ./output/mysql -servers .
	go test -vet=off -count=1 -timeout 1h ./tests/scenarios -run 'TestScenarios/././^mysql$$' -pairs targets -mysql-target mariadb
	go test -vet=off -count=1 ./tests/faults -run TestCopyFromAMySQLReplica -all-replicas
	go test -vet=off -count=1 -timeout 1h ./tests/mongodb -run TestSuite -all-cases
	go test -vet=off -count=1 -timeout 1h ./input/oracle ./input/dameng ./input/sqlserver ./input/gaussdb -run TestRealMode -real-all

RACE_PACKAGES := ./internal/capture/... ./input/spill ./internal/ops/verify/... ./internal/ops/console \
	./resources/... ./input/kafka/... ./output/... ./processor/...
RACE_END_TO_END := ^TestRepeatedKills$$/mysql|^TestPgbenchUnderRepeatedKills$$|^TestThreeAppliers|^TestUnderTraffic$$/hudi|^TestKillsDuringCommits
RACE_DIR := $(CURDIR)/bin/race

# The binary's reports go to files, since a test that kills it would not miss it.
race:
	CGO_ENABLED=1 go test -race -vet=off -count=1 $(RACE_PACKAGES)
	rm -rf "$(RACE_DIR)"
	CGO_ENABLED=1 go build -race -o "$(RACE_DIR)/driftless" ./cmd/driftless
	DRIFTLESS_TEST_BINARY="$(RACE_DIR)/driftless" GORACE='halt_on_error=1 atexit_sleep_ms=0 log_path="$(RACE_DIR)/report"' \
		go test -vet=off -count=1 -run '$(RACE_END_TO_END)' ./tests/faults ./tests/kafka ./tests/verify ./tests/hudi; status=$$?; \
		! grep -sh '' "$(RACE_DIR)"/report.* && exit $$status

STORED_PACKAGES = $(sort $(dir $(shell find . -name stored_test.go)))

# Adds an edition of all that the product stores; see docs/compatibility.md.
# The skipped tests read what others write, so they run afterwards.
stored:
	@test -n "$(EDITION)" -a ! -e "tests/stored/testdata/$(EDITION)" || { echo "EDITION must name one that tests/stored/testdata lacks."; exit 1; }
	DRIFTLESS_TEST_STORE="$(EDITION)" go test -count=1 -p 1 -run '^TestStored' -skip '(Resumes|Decode)$$' $(STORED_PACKAGES) ./tests/stored
	go test -count=1 -run '^TestStored' $(STORED_PACKAGES)

# The shared cases, or those that CASES matches, on a real Dameng server.
test-dameng:
	@test -n "$$DRIFTLESS_TEST_DAMENG_DSN" || { echo "Set DRIFTLESS_TEST_DAMENG_DSN and DRIFTLESS_TEST_DAMENG_SCHEMA."; exit 1; }
	$(call with-dm-driver,input/dameng,dameng,test) -vet=off -count=1 -timeout 1h -run 'TestSuite/$(CASES)' ./input/dameng

# The console is tested in Chromium.
browser:
	@command -v chromium >/dev/null || { apt-get update -q && apt-get install -qy --no-install-recommends chromium fonts-dejavu-core; } \
		|| { echo "Install Chromium, as chromium on PATH."; exit 1; }

# One package at a time, because each starts several JVMs.
interop: build
	go test -tags interop -count=1 -p 1 -timeout 30m ./tests/interop/...
	go test -tags interop -count=1 -p 1 -run 'HDFS|Metastore|Hive' ./output/hudi/internal/storage ./output/hudi/internal/hive ./tests/lake

FUZZTIME ?= 10s
FUZZ_PACKAGES ?= $(sort $(dir $(shell grep -rl --include='*_test.go' '^func Fuzz' .)))

# `go test -fuzz` would instrument every dependency too, which takes longer than the fuzzing.
fuzz:
	@status=0; for package in $(FUZZ_PACKAGES); do \
		go test -c -gcflags='./...=-d=libfuzzer' -o bin/fuzz.test $$package || { status=1; continue; }; \
		for name in $$(sed -n 's/^func \(Fuzz[[:alnum:]]*\).*/\1/p' $$package/*_test.go); do \
			echo "$$package $$name"; \
			(cd $$package && $(CURDIR)/bin/fuzz.test -test.run '^$$' -test.fuzz "^$$name$$" -test.fuzztime $(FUZZTIME) -test.parallel 1 \
				-test.fuzzminimizetime 2s -test.fuzzcachedir "$$(go env GOCACHE)/fuzz/$$(go list)") || status=1; \
		done; \
	done; exit $$status

# Every route, three times through its faults. A seed's failure prints how to replay it.
soak:
	go test -count=1 -timeout 2h -v ./tests/faults/soak -seeds 18 -decks 3 $(ARGS)
	go test -count=1 -timeout 2h -v ./tests/faults/soak -first-seed 1000 -seeds 3 -decks 3 $(ARGS)

demo: build
	go run ./tests/demo

tutorial: build
	go run ./tests/demo -tutorial

bench: build
	go run ./tests/bench $(ARGS)
	go test ./input/oracle -run '^$$' -bench RedoTransaction -benchtime $(or $(REDO_ROWS),1000000)x

$(GOLANGCI):
	GOBIN=$(GOLANGCI_DIR) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(PYTHON_TOOLS)/bin/mypy:
	python3 -m venv --clear $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet ruff==$(RUFF_VERSION) mypy==$(MYPY_VERSION)
