# For the build of golangci-lint that has idemlint in it: run `make lint`.
version: "2"

run:
  relative-path-mode: cfg

linters:
  default: standard
  enable:
    - idemlint
    - bodyclose
    - errorlint
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    custom:
      idemlint:
        type: module
        description: Finds idempotency races.
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  uniq-by-line: false
  max-issues-per-linter: 0
  max-same-issues: 0
