GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
APIDIFF ?= go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
ALL_TAGS := integration,postgres
EMULATE := internal/test/e2e/testdata/emulate
MCP_SERVERS := internal/test/e2e/testdata/mcp
OIDC_PROVIDER := internal/test/e2e/testdata/oidc
ACP_AGENTS := internal/test/e2e/acp/testdata/agents

.PHONY: build dist demo test race vet lint api api-check integration soak bench fuzz mutants

build:
	CGO_ENABLED=0 go build -o bin/countersign ./cmd/countersign

# Each platform compiles everything anew. For one: make dist PLATFORMS=linux/amd64
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell git describe --tags --always --dirty --abbrev=12 2>/dev/null || echo dev)
dist:
	CGO_ENABLED=0 go run ./internal/tools/dist -version '$(VERSION)' $(ARGS) $(PLATFORMS)

# Flags go in ARGS: make demo ARGS='--listen 127.0.0.1:9000'
demo: build
	bin/countersign demo $(ARGS)

# Without cgo, as the program ships. This also reuses all that `build` compiled.
test:
	CGO_ENABLED=0 go test -count=1 ./...

race:
	go test -count=1 -race -timeout 30m ./...

vet:
	go vet ./...
	go vet -tags $(ALL_TAGS) ./...

# The second run reads the file that the tags leave out.
lint:
	$(GOLANGCI_LINT) run --build-tags $(ALL_TAGS) ./...
	$(GOLANGCI_LINT) run ./internal/test/rig

# docs/api.txt lists every name that other modules can import.
api:
	CGO_ENABLED=0 go run ./internal/tools/apicheck -write docs/api.txt

# apidiff lists what would break a program written against a release, but exits with 0.
api-check:
	CGO_ENABLED=0 go run ./internal/tools/apicheck docs/api.txt
	@for record in cmd/countersign/testdata/released/*/api.zip; do \
		report=$$(CGO_ENABLED=0 $(APIDIFF) -m -incompatible "$$record" "$$(go list -m)" 2>&1) || { echo "$$report"; exit 1; }; \
		if echo "$$report" | grep '^- '; then echo "these changes break programs written against $$record"; exit 1; fi; \
	done

TAGGED_FILES = $(shell grep -rlE --include='*_test.go' --exclude-dir=testdata '^//go:build [^!]*integration' .)
TAGGED_TESTS = $(shell grep -hoE '^func Test[A-Za-z0-9_]+' $(TAGGED_FILES) | cut -d ' ' -f 2 | paste -sd '|' -)
TAGGED_PACKAGES = $(shell go list -tags integration $(sort $(dir $(TAGGED_FILES))))
RIG_PACKAGES = $(shell go list -tags $(ALL_TAGS) -f '{{.TestImports}}{{.XTestImports}} {{.ImportPath}}' ./... | awk '/\/internal\/test\/rig[] ]/ {print $$NF}')
# One package at a time: replicas that are starved of CPU lose their leases.
SLOW_TEST := CGO_ENABLED=0 go test -count=1 -p 1 -timeout 30m

# Needs PostgreSQL, Chromium, Gitea, kubectl, promtool, systemd-analyze, bwrap, git, curl, jq and npm.
# Where there is no rig, the tag extends the package's own suite to PostgreSQL, so all of
# it runs. Where there is one, the tagged tests run first, and then the others with every
# rig on PostgreSQL.
integration: $(EMULATE)/node_modules/.package-lock.json
	$(SLOW_TEST) -tags integration $(filter-out $(RIG_PACKAGES),$(TAGGED_PACKAGES))
	$(SLOW_TEST) -tags integration -run '^($(TAGGED_TESTS))$$' $(filter $(RIG_PACKAGES),$(TAGGED_PACKAGES))
	$(SLOW_TEST) -tags postgres $(RIG_PACKAGES)

$(EMULATE)/node_modules/.package-lock.json: $(EMULATE)/package-lock.json
	cd $(EMULATE) && npm ci --ignore-scripts --no-audit --no-fund

integration: $(ACP_AGENTS)/node_modules/.package-lock.json
$(ACP_AGENTS)/node_modules/.package-lock.json: $(ACP_AGENTS)/package-lock.json
	cd $(ACP_AGENTS) && npm ci --ignore-scripts --no-audit --no-fund

integration: $(MCP_SERVERS)/node_modules/.package-lock.json
$(MCP_SERVERS)/node_modules/.package-lock.json: $(MCP_SERVERS)/package-lock.json
	cd $(MCP_SERVERS) && npm ci --ignore-scripts --no-audit --no-fund

integration: $(OIDC_PROVIDER)/node_modules/.package-lock.json
$(OIDC_PROVIDER)/node_modules/.package-lock.json: $(OIDC_PROVIDER)/package-lock.json
	cd $(OIDC_PROVIDER) && npm ci --ignore-scripts --no-audit --no-fund

# Runs each fuzz target for FUZZTIME. `make test` runs only their seeds.
# Unbounded, shrinking a new input can take all of that time.
FUZZTIME ?= 30s
fuzz:
	@grep -rE --include='*_test.go' --exclude-dir=testdata -o '^func Fuzz\w+' . | while IFS=': ' read -r file _ name; do \
		echo "$$name"; CGO_ENABLED=0 go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; \
	done

# See docs/internals/testing.md.
mutants:
	$(SLOW_TEST) -timeout 1h ./internal/test/mutants -v -mutants

# Random games on fresh seeds, against the reference model and by a hostile model, then SIGKILLs under load.
# For a short one: make soak GAMES=10 KILLS=50. On PostgreSQL: SOAK_TAGS=integration,postgres
GAMES ?= 125
KILLS ?= 1000
SOAK_TAGS ?= integration
SOAK = CGO_ENABLED=0 go test -count=1 -timeout 1h -tags $(SOAK_TAGS) ./internal/test/e2e/proof
soak:
	$(SOAK) -run '^TestBotAgreesWithReference$$' -rapid.seed 0 -rapid.checks $(GAMES) -rapid.steps 100
	CGO_ENABLED=0 go test -count=1 -timeout 1h ./internal/test/e2e/hostile -rapid.seed 0 -rapid.checks $(GAMES)
	$(SOAK) -run '^TestKilledUnderLoad$$' -v -kills $(KILLS)

# See docs/internals/performance.md.
bench:
	CGO_ENABLED=0 go test ./internal/test/bench -run '^$$' -bench . -benchtime 1x -timeout 20m $(ARGS)
