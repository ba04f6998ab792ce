version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - gocyclo
    - misspell
    - noctx
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocyclo:
      min-complexity: 20
    errcheck:
      exclude-functions:
        # A failed write to the terminal has nowhere to be reported, and a failed close of a reader loses nothing.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (*archive/zip.Writer).Close
        - (*hash/maphash.Hash).WriteString
        - os.Remove
    # The directions of docs/architecture.md.
    depguard:
      rules:
        sources:
          files: ["**/internal/eventlog/**", "**/internal/sparklog/**", "**/internal/sparkconf/**", "**/internal/sparkui/**",
                  "**/internal/nvml/**", "**/internal/gpu/proctable/**", "**/internal/gpu/sample/**", "**/internal/gpu/agent/**", "**/internal/gpu/prometheus/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/gpudoctor/gpudoctor/internal
              desc: a source knows its format, the evidence and plumbing, and makes no judgement
          allow:
            - github.com/gpudoctor/gpudoctor/internal/process/crash
            - github.com/gpudoctor/gpudoctor/internal/evidence
            - github.com/gpudoctor/gpudoctor/internal/httpclient
            - github.com/gpudoctor/gpudoctor/internal/spark$
            - github.com/gpudoctor/gpudoctor/internal/sparkconf/program
            - github.com/gpudoctor/gpudoctor/internal/text/human
            - github.com/gpudoctor/gpudoctor/internal/text/lazy
            - github.com/gpudoctor/gpudoctor/internal/storage/lines
            - github.com/gpudoctor/gpudoctor/internal/text/phrases
            - github.com/gpudoctor/gpudoctor/internal/text/quickjson
            - github.com/gpudoctor/gpudoctor/internal/text/safetext
            - github.com/gpudoctor/gpudoctor/internal/gpu/sample$
            - github.com/gpudoctor/gpudoctor/internal/gpu$
        managers:
          files: ["**/internal/cluster/**", "**/internal/storage/**", "!$test"]
          deny:
            - { pkg: github.com/gpudoctor/gpudoctor/internal/collect, desc: a manager or a store answers what it is asked }
            - { pkg: github.com/gpudoctor/gpudoctor/internal/analysis, desc: a manager or a store makes no judgement }
            - { pkg: github.com/gpudoctor/gpudoctor/internal/checks, desc: a manager or a store makes no judgement }
        judgement:
          files: ["**/internal/analysis/**", "**/internal/fix/**", "**/internal/checks/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: github.com/gpudoctor/gpudoctor/internal, desc: judgements are pure functions of the evidence }
            - { pkg: os, desc: judgements are pure functions of the evidence }
            - { pkg: net, desc: judgements are pure functions of the evidence }
          allow:
            - github.com/gpudoctor/gpudoctor/internal/evidence$
            - github.com/gpudoctor/gpudoctor/internal/text/human
            - github.com/gpudoctor/gpudoctor/internal/text/phrases
            - github.com/gpudoctor/gpudoctor/internal/text/lazy
            - github.com/gpudoctor/gpudoctor/internal/analysis/plan
            - github.com/gpudoctor/gpudoctor/internal/text/safetext
            - github.com/gpudoctor/gpudoctor/internal/analysis/verdict
            - github.com/gpudoctor/gpudoctor/internal/analysis/fallback
            - github.com/gpudoctor/gpudoctor/internal/analysis/timing
            - github.com/gpudoctor/gpudoctor/internal/analysis/support
            - github.com/gpudoctor/gpudoctor/internal/fix
            - github.com/gpudoctor/gpudoctor/internal/lists
            - github.com/gpudoctor/gpudoctor/internal/spark$
        gates:
          files: ["**/internal/gate/*.go", "!$test"]
          deny:
            - { pkg: os, desc: a gate is a pure function of a report }
            - { pkg: github.com/gpudoctor/gpudoctor/internal/collect, desc: a gate is a pure function of a report }
        drawing:
          files: ["**/internal/render/**", "**/internal/tui/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/gpudoctor/gpudoctor/internal/collect/choice
          deny:
            - { pkg: github.com/gpudoctor/gpudoctor/internal/collect, desc: it draws finished reports }
            - { pkg: github.com/gpudoctor/gpudoctor/internal/gate, desc: it draws finished reports }
        clients:
          files: ["!**/internal/httpclient/**"]
          deny:
            - { pkg: github.com/go-resty/resty, desc: package httpclient builds the clients }
        driver:
          files: ["!**/internal/nvml/**"]
          deny:
            - { pkg: github.com/NVIDIA/go-nvml, desc: only package nvml knows cgo }
        child:
          files: ["!**/internal/gpu/local/**"]
          deny:
            - { pkg: github.com/gpudoctor/gpudoctor/internal/nvml$, desc: only the sampler's child may call NVML }
        terminal:
          files: ["!**/internal/tui/**"]
          deny:
            - { pkg: github.com/charmbracelet/bubbletea, desc: only package tui knows Bubble Tea }
        commands:
          files: ["!**/internal/cli/**"]
          deny:
            - { pkg: github.com/spf13/cobra, desc: only package cli knows commands and flags }
formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/gpudoctor/gpudoctor]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
