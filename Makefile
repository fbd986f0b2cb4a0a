NESTED := examples/payments integration integration/golangci-lint
GOLANGCI_LINT := $(CURDIR)/bin/golangci-lint

.PHONY: test lint tidy release

# Needs PostgreSQL, PgBouncer, Chromium and pre-commit. A test that lacks one fails, and says how to install it.
# The nested modules run programs, whose changes the test cache cannot see; hence -count=1.
test:
	go test -timeout 30m ./...
	go test -C examples/payments -count=1 ./...
	go test -C examples/payments -count=1 -tags fixed ./...
	go test -C integration -count=1 -timeout 40m ./...

lint:
	go build -C integration/golangci-lint -o $(GOLANGCI_LINT) .
	for module in . $(NESTED); do go vet -C $$module ./... || exit; done
	go vet -C examples/payments -tags fixed ./...
	$(GOLANGCI_LINT) run
	cd integration && $(GOLANGCI_LINT) run
	cd integration/golangci-lint && $(GOLANGCI_LINT) run
	cd examples/payments && GOFLAGS="$$GOFLAGS -tags=fixed" $(GOLANGCI_LINT) run
	cd examples/payments && $(GOLANGCI_LINT) run --disable idemlint # this form is faulty on purpose

# Run this after a change to the main go.mod, which the nested modules depend on.
tidy:
	for module in $(NESTED); do go mod tidy -C $$module || exit; done

release:
	scripts/release
