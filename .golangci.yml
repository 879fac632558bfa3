version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, lll, nilnesserr, unconvert, usestdlibvars, wastedassign]
  settings:
    usestdlibvars:
      http-method: false
      http-status-code: false
    staticcheck:
      checks: [all, -ST1003, -ST1016] # with the checks that packages and exported names have comments
    # Each layer may import, of this module, only what it lists. Tests may import anything.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files:
            - "${base-path}/internal/encoding/**"
            - "${base-path}/internal/system/**"
            - "${base-path}/internal/server/metrics/**"
            - "${base-path}/internal/ctl/cli/**"
            - "${base-path}/migrations/**"
            - "!$test"
          deny: &upwards
            - pkg: github.com/worlddb/worldd
              desc: imports point one way; docs/architecture.md lists the layers
        geo:
          list-mode: lax
          files:
            - "${base-path}/internal/geo/**"
            - "${base-path}/space/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/space
        world:
          list-mode: lax
          files:
            - "${base-path}/world/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/world
        journal:
          list-mode: lax
          files:
            - "${base-path}/journal/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/journal
        snapshot-and-replay:
          list-mode: lax
          files:
            - "${base-path}/snapshot/**"
            - "${base-path}/replay/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/journal
            - github.com/worlddb/worldd/replay
        history:
          list-mode: lax
          files:
            - "${base-path}/internal/history/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/replay
            - github.com/worlddb/worldd/internal/postgres$
            - github.com/worlddb/worldd/internal/history
        recovery:
          list-mode: lax
          files:
            - "${base-path}/recovery/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/journal
            - github.com/worlddb/worldd/replay
            - github.com/worlddb/worldd/snapshot
            - github.com/worlddb/worldd/internal/history
            - github.com/worlddb/worldd/recovery
        game:
          list-mode: lax
          files:
            - "${base-path}/internal/game/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/internal/game
        postgres:
          list-mode: lax
          files:
            - "${base-path}/internal/postgres/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/migrations
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/replay
            - github.com/worlddb/worldd/internal/postgres
            - github.com/worlddb/worldd/internal/commit/engine
        commit:
          list-mode: lax
          files:
            - "${base-path}/internal/commit/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/journal
            - github.com/worlddb/worldd/replay
            - github.com/worlddb/worldd/snapshot
            - github.com/worlddb/worldd/recovery
            - github.com/worlddb/worldd/internal/history
            - github.com/worlddb/worldd/internal/game
            - github.com/worlddb/worldd/internal/postgres
            - github.com/worlddb/worldd/internal/server/metrics
            - github.com/worlddb/worldd/internal/commit
        players:
          list-mode: lax
          files:
            - "${base-path}/internal/players/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/replay
            - github.com/worlddb/worldd/internal/game
            - github.com/worlddb/worldd/internal/commit
            - github.com/worlddb/worldd/internal/players
        server:
          list-mode: lax
          files:
            - "${base-path}/internal/server/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/internal/system
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/world
            - github.com/worlddb/worldd/journal
            - github.com/worlddb/worldd/replay
            - github.com/worlddb/worldd/snapshot
            - github.com/worlddb/worldd/recovery
            - github.com/worlddb/worldd/internal/history
            - github.com/worlddb/worldd/internal/game
            - github.com/worlddb/worldd/internal/postgres
            - github.com/worlddb/worldd/internal/commit
            - github.com/worlddb/worldd/internal/players
            - github.com/worlddb/worldd/internal/server
            - github.com/worlddb/worldd/internal/ctl/cli
        httpcall:
          list-mode: lax
          files:
            - "${base-path}/internal/httpcall/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
        clients:
          list-mode: lax
          files:
            - "${base-path}/client/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd/internal/encoding
            - github.com/worlddb/worldd/internal/geo
            - github.com/worlddb/worldd/space
            - github.com/worlddb/worldd/client
            - github.com/worlddb/worldd/internal/httpcall
            - github.com/worlddb/worldd/internal/game/contract
            - github.com/worlddb/worldd/internal/players/replica
            - github.com/worlddb/worldd/internal/players/transport
            - github.com/worlddb/worldd/internal/players/wire
        games:
          list-mode: lax
          files:
            - "${base-path}/kit/**"
            - "${base-path}/realm/**"
            - "${base-path}/cmd/worldd/**"
            - "!$test"
          deny: *upwards
          allow:
            - github.com/worlddb/worldd$
            - github.com/worlddb/worldd/kit
            - github.com/worlddb/worldd/realm
            - github.com/worlddb/worldd/space
  exclusions:
    presets: [std-error-handling]
