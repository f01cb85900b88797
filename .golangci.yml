version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # The public model stands alone.
        model:
          list-mode: lax
          files: ["${base-path}/cdc/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # A contract knows no engine and no adapter.
        contracts:
          list-mode: lax
          files: ["${base-path}/input/*.go", "${base-path}/output/*.go", "${base-path}/input/spill/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
            - github.com/driftless-cdc/driftless/input/spill
            - github.com/driftless-cdc/driftless/internal/pace
            - github.com/driftless-cdc/driftless/internal/values
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # These may import only each other and a contract, so what imports them reaches no engine through them.
        helpers:
          list-mode: lax
          files: ["${base-path}/internal/config/dryrun/**", "${base-path}/internal/config/fields/**", "${base-path}/internal/continuity/**", "${base-path}/internal/lease/**", "${base-path}/internal/operator/**", "${base-path}/internal/pace/**", "${base-path}/internal/values/**", "${base-path}/internal/wire/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
            - github.com/driftless-cdc/driftless/internal/config/dryrun
            - github.com/driftless-cdc/driftless/internal/config/fields
            - github.com/driftless-cdc/driftless/internal/pace
            - github.com/driftless-cdc/driftless/internal/values
            - github.com/driftless-cdc/driftless/input$
            - github.com/driftless-cdc/driftless/internal/wire
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # With the rule for helpers, this keeps processors from the engines even indirectly.
        processors:
          list-mode: lax
          files: ["${base-path}/processor/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
            - github.com/driftless-cdc/driftless/internal/config/dryrun
            - github.com/driftless-cdc/driftless/internal/config/fields
            - github.com/driftless-cdc/driftless/internal/pace
            - github.com/driftless-cdc/driftless/internal/values
            - github.com/driftless-cdc/driftless/internal/operator
            - github.com/driftless-cdc/driftless/processor
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # A source reaches its engine only through input/register, and knows no processor or output.
        inputs:
          list-mode: lax
          files: ["${base-path}/input/*/**", "!${base-path}/input/register/**", "!${base-path}/input/inputtest/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
            - github.com/driftless-cdc/driftless/internal/config/dryrun
            - github.com/driftless-cdc/driftless/internal/config/fields
            - github.com/driftless-cdc/driftless/internal/pace
            - github.com/driftless-cdc/driftless/internal/values
            - github.com/driftless-cdc/driftless/input
            - github.com/driftless-cdc/driftless/internal/continuity
            - github.com/driftless-cdc/driftless/internal/wire
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # A target reaches its engine only through output/register, and knows no input or processor.
        outputs:
          list-mode: lax
          files: ["${base-path}/output/*/**", "!${base-path}/output/register/**", "!${base-path}/output/outputtest/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
            - github.com/driftless-cdc/driftless/internal/config/dryrun
            - github.com/driftless-cdc/driftless/internal/config/fields
            - github.com/driftless-cdc/driftless/internal/pace
            - github.com/driftless-cdc/driftless/internal/values
            - github.com/driftless-cdc/driftless/internal/lease
            - github.com/driftless-cdc/driftless/internal/operator
            - github.com/driftless-cdc/driftless/internal/wire
            - github.com/driftless-cdc/driftless/output
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # An engine knows its contract, and no adapter or command.
        engines:
          list-mode: lax
          files: ["${base-path}/internal/capture/**", "${base-path}/internal/apply/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/input/spill
          deny:
            - {pkg: github.com/driftless-cdc/driftless/input/}
            - {pkg: github.com/driftless-cdc/driftless/output/}
            - {pkg: github.com/driftless-cdc/driftless/processor}
            - {pkg: github.com/driftless-cdc/driftless/resources}
            - {pkg: github.com/driftless-cdc/driftless/internal/cli}
            - {pkg: github.com/driftless-cdc/driftless/internal/ops}
        # The read side does not know the write side.
        capture:
          list-mode: lax
          files: ["${base-path}/internal/capture/**", "!$test"]
          deny:
            - {pkg: github.com/driftless-cdc/driftless/internal/apply}
        # The write side does not know the read side.
        apply:
          list-mode: lax
          files: ["${base-path}/internal/apply/**", "!$test"]
          deny:
            - {pkg: github.com/driftless-cdc/driftless/internal/capture}
        # What both engines use knows only the model.
        shared:
          list-mode: lax
          files: ["${base-path}/internal/parcel/**", "${base-path}/internal/rowid/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # A resource knows no adapter, and of the engines only the checkpoint.
        resources:
          list-mode: lax
          files: ["${base-path}/resources/**", "!$test"]
          allow:
            - github.com/driftless-cdc/driftless/cdc
            - github.com/driftless-cdc/driftless/internal/capture/checkpoint
            - github.com/driftless-cdc/driftless/internal/config/dryrun
            - github.com/driftless-cdc/driftless/internal/config/fields
            - github.com/driftless-cdc/driftless/internal/lease
            - github.com/driftless-cdc/driftless/internal/pace
            - github.com/driftless-cdc/driftless/internal/wire
          deny:
            - {pkg: github.com/driftless-cdc/driftless}
        # The product never imports its tests.
        product:
          list-mode: lax
          files: ["$all", "!${base-path}/tests/**", "!$test"]
          deny:
            - {pkg: github.com/driftless-cdc/driftless/tests}
  exclusions:
    presets: [common-false-positives, std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/driftless-cdc/driftless]
