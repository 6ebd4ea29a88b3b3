version: "2"

run:
  build-tags: [lab, trial]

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
    # The import directions of docs/architecture.md, from the ground up. Of our own packages, each layer may import only
    # those listed. Tests are free to reach further.
    depguard:
      rules:
        diag-and-mask:
          list-mode: lax
          files:
            - "${config-path}/internal/diag/**"
            - "${config-path}/internal/mask/**"
            - "!$test"
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
        sys:
          list-mode: lax
          files: ["${config-path}/internal/sys/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
        config-and-logging:
          list-mode: lax
          files:
            - "${config-path}/internal/config/**"
            - "${config-path}/internal/logging/**"
            - "!$test"
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
        ruby-text:
          list-mode: lax
          files: ["${config-path}/internal/ruby/rb*/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/ruby/rb
        puppet:
          list-mode: lax
          files: ["${config-path}/internal/puppet/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/ruby/rb
            - example.com/pullet/internal/puppet
        ruby:
          list-mode: lax
          files: ["${config-path}/internal/ruby/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/puppet/pcore
            - example.com/pullet/internal/puppet/psych
            - example.com/pullet/internal/ruby$
            - example.com/pullet/internal/ruby/
        augeas:
          list-mode: lax
          files: ["${config-path}/internal/augeas/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/ruby$
            - example.com/pullet/internal/augeas
        rubypuppet:
          list-mode: lax
          files: ["${config-path}/internal/rubypuppet/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/puppet
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/augeas
        facts:
          list-mode: lax
          files: ["${config-path}/internal/facts/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/mask
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/puppet
            - example.com/pullet/internal/ruby
            - example.com/pullet/internal/augeas
            - example.com/pullet/internal/identity$
            - example.com/pullet/internal/facts
        identity:
          list-mode: lax
          files: ["${config-path}/internal/identity/**", "!$test"]
          deny: [{ pkg: example.com/pullet, desc: against the import directions }]
          allow:
            - example.com/pullet/internal/diag
            - example.com/pullet/internal/sys
            - example.com/pullet/internal/config
            - example.com/pullet/internal/puppet
            - example.com/pullet/internal/identity
        # Whatever else is added to the ground imports no room either.
        ground:
          list-mode: lax
          files: ["${config-path}/internal/**", "!${config-path}/internal/app/**", "!$test"]
          deny:
            - { pkg: example.com/pullet, desc: only internal/app imports a room }
            - { pkg: example.com/pullet/internal/app, desc: the ground does not import the roof }
          allow: [example.com/pullet/internal]
        gitsync:
          list-mode: lax
          files: ["${config-path}/gitsync/**", "!$test"]
          deny:
            - { pkg: example.com/pullet, desc: the rooms do not import each other }
            - { pkg: example.com/pullet/internal/app, desc: a room does not import the roof }
          allow: [example.com/pullet/gitsync, example.com/pullet/internal]
        compiler:
          list-mode: lax
          files: ["${config-path}/compiler/**", "!$test"]
          deny:
            - { pkg: example.com/pullet, desc: the rooms do not import each other }
            - { pkg: example.com/pullet/internal/app, desc: a room does not import the roof }
          allow: [example.com/pullet/compiler, example.com/pullet/internal]
        mesh:
          list-mode: lax
          files: ["${config-path}/mesh/**", "!$test"]
          deny:
            - { pkg: example.com/pullet, desc: the rooms do not import each other }
            - { pkg: example.com/pullet/internal/app, desc: a room does not import the roof }
          allow: [example.com/pullet/mesh, example.com/pullet/internal]
        secrets:
          list-mode: lax
          files: ["${config-path}/secrets/**", "!$test"]
          deny:
            - { pkg: example.com/pullet, desc: the rooms do not import each other }
            - { pkg: example.com/pullet/internal/app, desc: a room does not import the roof }
          allow: [example.com/pullet/secrets, example.com/pullet/internal]
        applier:
          list-mode: lax
          files: ["${config-path}/applier/**", "!$test"]
          deny:
            - { pkg: example.com/pullet, desc: the rooms do not import each other }
            - { pkg: example.com/pullet/internal/app, desc: a room does not import the roof }
          allow: [example.com/pullet/applier, example.com/pullet/internal]
        below-the-daemon:
          list-mode: lax
          files:
            - "${config-path}/internal/app/api/**"
            - "${config-path}/internal/app/notify/**"
            - "${config-path}/internal/app/remote/**"
            - "${config-path}/internal/app/run/**"
            - "${config-path}/internal/app/preview/**"
            - "!$test"
          deny:
            - { pkg: example.com/pullet/daemon, desc: the daemon imports this package }
            - { pkg: example.com/pullet/internal/app/cli, desc: only a main package imports the commands }
        daemon:
          list-mode: lax
          files: ["${config-path}/daemon/**", "!$test"]
          deny: [{ pkg: example.com/pullet/internal/app/cli, desc: only a main package imports the commands }]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
