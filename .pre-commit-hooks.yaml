- id: idemlint
  name: idemlint
  description: Finds idempotency races in a Go module.
  language: golang
  entry: idemlint
  # A change to any file, or its removal, can cause a finding in another.
  pass_filenames: false
  always_run: true
