version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gosec
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        # Rows.Err reports the same error, and rowserrcheck insists on that.
        - (*database/sql.Rows).Close
        # Closing a response body cannot lose data.
        - (io.ReadCloser).Close
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      excludes:
        # Unchecked errors are errcheck's job.
        - G104
        # The only files that we open by a variable path are those the operator names.
        - G304
        # The taint rules give different findings from run to run on the same source:
        # https://github.com/securego/gosec/issues/1712
        - G701
        - G702
        - G703
        - G704
        - G705
        - G706
        - G707
        - G708
        - G709
        - G710
  exclusions:
    rules:
      # Tests and their tools run programs, read files and build SQL from values that
      # they made themselves, with dummy keys. None of this is in the shipped program.
      - path: _test\.go$|^internal/(test|tools)/
        linters: [gosec]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
