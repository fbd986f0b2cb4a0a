EXAMPLES := $(dir $(wildcard examples/*/go.mod))
NESTED := $(EXAMPLES) integration/ integration/golangci-lint/
LINT := $(CURDIR)/bin/golangci-lint run --allow-parallel-runners

.PHONY: test lint tidy release

# Needs PostgreSQL, PgBouncer, Chromium and pre-commit. A test that lacks one fails, and says how to install it.
# The nested modules run programs, whose changes the test cache cannot see; hence -count=1.
test:
	go test -timeout 30m ./...
	for module in $(EXAMPLES); do go test -C $$module -count=1 ./... || exit; done
	go test -C examples/payments -count=1 -tags fixed ./...
	go test -C integration -count=1 -timeout 40m ./...

# The tag selects the fixed form of examples/payments. Its faulty form is linted last, by all but idemlint.
lint:
	go build -C integration/golangci-lint -o $(CURDIR)/bin/golangci-lint .
	export GOFLAGS="$$(go env GOFLAGS) -tags=fixed"; \
	for module in . $(NESTED); do (cd $$module && go vet ./... && $(LINT)) || exit; done
	cd examples/payments && go vet ./... && $(LINT) --disable idemlint

# Run this after a change to the main go.mod, which the nested modules depend on.
tidy:
	for module in $(NESTED); do go mod tidy -C $$module || exit; done

release:
	scripts/release
