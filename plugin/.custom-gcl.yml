# Copy this file to your repository, and run `golangci-lint custom` to build ./custom-gcl with idemlint in it.
version: v2.15.0
plugins:
  - module: github.com/idemlint/idemlint
    import: github.com/idemlint/idemlint/plugin
    path: ../idemlint # your checkout of idemlint
