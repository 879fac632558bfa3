.PHONY: build page sdk csharp run cluster dist install set-up test lint lint-go torture fuzz bench clean

LINT_VERSION := 2.12.2
LINT := .tools/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
TS := sdk/typescript
PAGE := realm/page
CONSOLE := internal/server/console/page
C_BUILD := sdk/c/build
C_FILES = $(shell find sdk/c sdk/cpp -name build -prune -o \( -name '*.[ch]' -o -name '*.[ch]pp' \) -print)
MODULES := $(TS)/node_modules $(PAGE)/node_modules
FUZZTIME ?= 20s

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

page: $(MODULES)
	go run ./cmd/worldctl generate --lang typescript --players-only --world realm/data/world.toml --out $(PAGE)/src/bindings.ts
	cd $(PAGE) && npm run build
	cd $(CONSOLE) && npm run build

sdk:
	@scripts/need c-compiler c++-compiler cmake libsodium pkg-config
	@[ -f $(C_BUILD)/Makefile ] || cmake -S sdk/c -B $(C_BUILD) -G 'Unix Makefiles' -DWORLDD_TESTS=ON -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF --log-level WARNING
	@cmake --build $(C_BUILD) -j 2 -- --no-print-directory

csharp: sdk
	@scripts/need dotnet
	scripts/dotnet build sdk/csharp/Dotnet~/Tests -v quiet

run: build
	bin/worldd serve $(ARGS)

cluster: build
	@scripts/cluster

dist:
	@scripts/dist $(PLATFORMS)

install:
	CGO_ENABLED=0 go install ./cmd/...

# ./tests is the longest and mostly waits, so it goes first, and on top of a package for each core.
PACKAGES_AT_ONCE = $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))

set-up: $(MODULES) sdk
	@scripts/need c-compiler postgres pgbouncer nginx promtool chromium

test: set-up
	go test -race -vet off -count 1 -timeout 30m -p $(PACKAGES_AT_ONCE) ./tests ./...
	cd $(C_BUILD) && ctest --output-on-failure
	cd deploy/prometheus && promtool check config prometheus.yml && promtool test rules alerts_test.yml
	cd $(TS) && npm test
	cd $(PAGE) && npm test
	cd $(CONSOLE) && npm test

lint-go: $(LINT)
	@unformatted=$$(find . -name node_modules -prune -o -name '*.go' -exec gofmt -l {} +); [ -z "$$unformatted" ] || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./...
	go run ./tests/style .
	$(LINT) run

lint: lint-go $(MODULES) sdk csharp
	@scripts/need clang-format clang-tidy
	@clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' sdk/c/src/*.c | xargs -P 2 -n 5 clang-tidy --quiet -p $(C_BUILD)
	printf '%s\n' sdk/c/*s/*.c sdk/cpp/*s/*.cpp | xargs -P 2 -n 1 clang-tidy --quiet -p $(C_BUILD) '--checks=-clang-analyzer-*'
	cd $(TS) && npm run lint
	cd $(PAGE) && npm run lint
	cd $(CONSOLE) && npm run lint
	scripts/dotnet format whitespace sdk/csharp --folder --exclude .build --verify-no-changes

$(MODULES): %/node_modules: %/package-lock.json
	@scripts/need node
	cd $* && npm ci --no-audit --no-fund --loglevel error
	@touch $@

# Compiling it takes minutes, so conda-forge's build is preferred.
$(LINT):
	@echo "Installing golangci-lint $(LINT_VERSION) into .tools"
	command -v micromamba >/dev/null && micromamba create -y -q -p $(abspath $(@D)/..) -c conda-forge golangci-lint=$(LINT_VERSION) || \
		GOBIN=$(abspath $(@D)) go install -race=false github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

torture: fuzz
	@scripts/need postgres
	WORLDD_TORTURE=1 go test -count 1 -timeout 2h ./...

fuzz: sdk
	@scripts/need libfuzzer
	sdk/c/tests/run-fuzzer $(FUZZTIME)
	@grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=' :' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")" || exit 1; \
	done

bench:
	@case "$(BENCH)" in "" | economy) scripts/need postgres redis ;; leaderboard) scripts/need redis ;; hibernate | sink | launch) scripts/need postgres ;; esac
	@case "$(BENCH)" in "" | frames) $(MAKE) -s $(MODULES) && scripts/need chromium ;; esac
	go run ./tests/bench -bench "$(BENCH)" $(ARGS)

clean:
	rm -rf bin dist .tools $(MODULES) $(TS)/dist $(C_BUILD) sdk/csharp/.build
