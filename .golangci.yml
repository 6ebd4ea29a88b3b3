version: "2"

run:
  build-tags: [lab]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005 wants lower-case errors; ours keep Puppet's and Ruby's wording.
      checks: [all, -ST1005]
    # The import directions of docs/architecture.md. Of our own packages, a room may import only those listed.
    depguard:
      rules:
        diag:
          list-mode: lax
          files: ["${config-path}/internal/diag/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
        mask:
          list-mode: lax
          files: ["${config-path}/internal/mask/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/mask
        sys:
          list-mode: lax
          files: ["${config-path}/internal/sys/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/sys
        rbregexp:
          list-mode: lax
          files: ["${config-path}/internal/ruby/rbregexp/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
        syntax:
          list-mode: lax
          files: ["${config-path}/internal/puppet/syntax/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
        pcore:
          list-mode: lax
          files: ["${config-path}/internal/puppet/pcore/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
        psych:
          list-mode: lax
          files: ["${config-path}/internal/puppet/psych/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
        catalog:
          list-mode: lax
          files: ["${config-path}/internal/puppet/catalog/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
        ruby:
          list-mode: lax
          files: ["${config-path}/internal/ruby/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/ruby$
            - example.com/pullet/internal/ruby/
        rubybridge:
          list-mode: lax
          files: ["${config-path}/internal/rubypuppet/rubybridge/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
        facts:
          list-mode: lax
          files: ["${config-path}/internal/facts/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
            - example.com/pullet/internal/facts
        gitsync:
          list-mode: lax
          files: ["${config-path}/gitsync/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/gitsync
            - example.com/pullet/internal/config
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
            - example.com/pullet/internal/facts
        compiler:
          list-mode: lax
          files: ["${config-path}/compiler/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/compiler
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
            - example.com/pullet/internal/facts
        mesh:
          list-mode: lax
          files: ["${config-path}/mesh/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/mesh
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
            - example.com/pullet/internal/facts
        secrets:
          list-mode: lax
          files: ["${config-path}/secrets/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/secrets
            - example.com/pullet/internal/config
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
            - example.com/pullet/internal/facts
        applier:
          list-mode: lax
          files: ["${config-path}/applier/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/applier
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rbregexp
            - example.com/pullet/internal/puppet/syntax
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/puppet/catalog
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/rubypuppet/rubybridge
            - example.com/pullet/internal/facts

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
