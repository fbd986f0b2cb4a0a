name: idemlint
description: Finds idempotency races in a Go module, and marks them in the pull request. Needs Go on the PATH.

branding:
  icon: repeat
  color: green

inputs:
  working-directory:
    description: A folder of the module.
    default: .
  packages:
    description: The packages whose findings are reported, separated by spaces.
    default: ./...
  tags:
    description: Build tags, separated by commas.
    default: ""
  fail-on:
    description: The mildest severity that fails the step, error or warning.
    default: warning
  sarif-file:
    description: Where to write the findings as SARIF too, for github/codeql-action/upload-sarif.
    default: ""
  audit:
    description: If true, the audit is added to the job's summary, and can fail the step.
    default: "false"

runs:
  using: composite
  steps:
    - name: Run idemlint
      shell: bash
      # Inputs go through the environment, so that none is ever read as shell code.
      env:
        DIRECTORY: ${{ inputs.working-directory }}
        PACKAGES: ${{ inputs.packages }}
        TAGS: ${{ inputs.tags }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        AUDIT: ${{ inputs.audit }}
      run: |
        idemlint=$RUNNER_TEMP/idemlint$(go env GOHOSTOS | sed -n 's/windows/.exe/p')
        GOWORK=off GOFLAGS= GOOS= GOARCH= GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$idemlint" ./cmd/idemlint
        read -ra packages <<<"$PACKAGES"
        target=(-C "$DIRECTORY" -tags "$TAGS" "${packages[@]}")
        status=0
        "$idemlint" -format github -fail-on "$FAIL_ON" "${target[@]}" || status=$?
        if [ -n "$SARIF_FILE" ]; then
          "$idemlint" -format sarif -fail-on "$FAIL_ON" "${target[@]}" >"$SARIF_FILE" || status=$?
        fi
        if [ "$AUDIT" = true ]; then
          "$idemlint" audit -format markdown "${target[@]}" >>"$GITHUB_STEP_SUMMARY" || status=$?
        fi
        exit "$status"
