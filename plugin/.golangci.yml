# Copy this file to your repository, or merge it into yours, and run `./custom-gcl run`.
version: "2"

linters:
  enable:
    - idemlint
  settings:
    custom:
      idemlint:
        type: module
        description: Finds idempotency races.
        # settings:
        #   policy: .idemlint.yml  # relative to the module's folder
        #   tags: [postgres]       # the same as run.build-tags

# The defaults would hide a second finding on one line, and findings past a count.
issues:
  uniq-by-line: false
  max-issues-per-linter: 0
  max-same-issues: 0
