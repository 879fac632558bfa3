# Each world is one job, whose name begins with worldd. Critical means that play has stopped or data is at risk.
groups:
  - name: worldd-cluster
    rules:
      - alert: WorlddUnavailable
        expr: count by (job) (up{job=~"worldd.*"}) unless count by (job) (worldd_ready == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node of {{ $labels.job }} can commit."
          next_step: "Start the nodes that are down, and read their logs. If they cannot come back, see 'The majority is lost for good' in docs/cluster.md."
      - alert: WorlddNodeDown
        expr: up{job=~"worldd.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          next_step: "The end of its log says why it stopped. Look that up under 'When something is wrong' in docs/operating.md."
      - alert: WorlddNodeNotReady
        expr: worldd_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs, and has no leader or has not caught up."
          next_step: "Run worldctl cluster status, and check that the nodes reach each other at their addresses in --peers."
      - alert: WorlddDiverged
        expr: worldd_diverged == 1
        labels: {severity: critical}
        annotations:
          summary: "The state of {{ $labels.instance }} differs from the leader's."
          next_step: "Compare the hashes in worldctl cluster status, and follow 'A node has diverged' in docs/cluster.md."
      - alert: WorlddElectionsFrequent
        expr: max by (job) (changes(worldd_term[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps electing leaders."
          next_step: "Look for slow syncs and a lossy network. If they are usual, raise --election-timeout."
      - alert: WorlddCertificateExpiring
        expr: worldd_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} has less than a week left."
          next_step: "Renew it. If its files are new already, the log says why they are not used; see 'TLS' in docs/security.md."
      - alert: WorlddLoginKeysStale
        expr: worldd_login_keys_age_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not read the identity provider's keys for {{ $value | humanizeDuration }}, so new keys fail and withdrawn ones work."
          next_step: "The log has the cause; see 'Keys' in docs/security.md."

  # A node raises an alarm for what it has found itself. A code that is not listed, as a newer release's, is critical.
  - name: worldd-alarms
    rules:
      - alert: WorlddAlarm
        expr: worldd_alarm{code=~"archive_damaged|archive_failing|archive_refilled|checkpoint_failed|clock|clock_corrected|damage_repaired|disk_low|erase_failed|index_not_unique|login_mismatch|manifest_ignored|sink_failing|sql_view_stale|vault_refilled"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has raised the alarm {{ $labels.code }}."
          next_step: "worldctl status on that node has its message, and docs/runbook.md the remedy for each code."
      # WorlddDiverged has that alarm already.
      - alert: WorlddAlarmCritical
        expr: worldd_alarm{code!~"archive_damaged|archive_failing|archive_refilled|checkpoint_failed|clock|clock_corrected|damage_repaired|disk_low|erase_failed|index_not_unique|login_mismatch|manifest_ignored|sink_failing|sql_view_stale|vault_refilled|diverged"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has raised the alarm {{ $labels.code }}."
          next_step: "worldctl status on that node has its message, and docs/runbook.md the remedy for each code."

  - name: worldd-storage
    rules:
      - alert: WorlddDiskFilling
        expr: predict_linear(worldd_disk_free_bytes[6h], 86400) < 0 and worldd_disk_free_bytes offset 6h
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} will be full within a day, and the node will then prune history early."
          next_step: "Give it more room, or lower --history-size."
      # The second part spares a world that is young, whose history has not begun to move.
      - alert: WorlddHistoryShort
        expr: time() - worldd_history_since_timestamp_seconds < 7 * 86400 and delta(worldd_history_since_timestamp_seconds[1d]) > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps only {{ $value | humanizeDuration }} of history, so nothing older can be searched or reverted there."
          next_step: "Raise --history-size, or give its disk more room."
      - alert: WorlddCheckpointsFailing
        expr: increase(worldd_checkpoint_failures_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} failed to write a checkpoint. Memory and restart time grow until one succeeds."
          next_step: "Check the disk's free space and the log, then run worldctl checkpoint on that node."
      - alert: WorlddDiskSlow
        expr: histogram_quantile(0.99, rate(worldd_journal_sync_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One sync in a hundred takes over 100 ms on {{ $labels.instance }}."
          next_step: "Find what else uses its disk. If it leads, run worldctl cluster transfer meanwhile."

  - name: worldd-backups
    rules:
      # For a daily backup, from any node. The second part spares a world that is younger than that.
      - alert: WorlddBackupOverdue
        expr: sum by (job) (increase(worldd_backups_total[26h])) == 0 and on (job) worldd_backups_total offset 26h
        labels: {severity: warning}
        annotations:
          summary: "No node of {{ $labels.job }} has sent a backup for 26 hours."
          next_step: "Run worldctl backup --to PATH, and find why its schedule has not; see docs/backup.md."
      - alert: WorlddArchiveLagging
        expr: worldd_archive_lag_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The archive of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind, and the journal grows meanwhile."
          next_step: "Check that --archive is mounted, writable and not full. The log has the cause; see docs/backup.md."
      # A gap is often found at a start, before the first scrape, which increase() cannot see. Hence the second part.
      - alert: WorlddArchiveGap
        expr: >-
          increase(worldd_archive_gaps_total[1h]) > 0
          or worldd_archive_gaps_total > 0 and time() - process_start_time_seconds < 3600
        labels: {severity: critical}
        annotations:
          summary: "The archive of {{ $labels.instance }} has a gap, which no older backup can be replayed past."
          next_step: "Take a backup now, with worldctl backup --to PATH; see docs/runbook.md."

  - name: worldd-postgres
    rules:
      # By world and not by node, so that a change of leader does not begin the wait again.
      - alert: WorlddSinkDown
        expr: max by (job) (worldd_sink_up and worldd_leader == 1) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} writes nothing to Postgres."
          next_step: "worldctl status has the sink's state and its cause; see 'The sink' in docs/postgres.md."
      - alert: WorlddSinkLagging
        expr: max by (job) (worldd_sink_lag_seconds and worldd_leader == 1) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "SQL is {{ $value | humanizeDuration }} behind {{ $labels.job }}, and the kept history grows meanwhile."
          next_step: "Look in Postgres for long queries and locks on the schema worldd, and watch the nodes' free space."
      - alert: WorlddSinkOverrun
        expr: increase(worldd_sink_overruns_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full, and history was pruned before SQL had it."
          next_step: "Free space now, and get the sink running. The table worldd.gaps then names what SQL lacks."
      - alert: WorlddVaultFailing
        expr: increase(worldd_vault_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use the vault in Postgres, so hibernated accounts depend on the archive alone."
          next_step: "Bring Postgres back. The log has the cause."
      - alert: WorlddVaultDamaged
        expr: increase(worldd_vault_damaged_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} found a hibernated account missing or altered in Postgres, and turned to the archive."
          next_step: "Follow 'When something is wrong' in docs/hibernation.md."

  - name: worldd-play
    rules:
      - alert: WorlddTicksSkipped
        expr: increase(worldd_ticks_skipped_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The tick cannot keep up on {{ $labels.instance }}."
          next_step: "Find the slow phase on the dashboard. If none is slow, look at the disk and the node's CPU."
      # A handler's series begins at its first failure, which increase() cannot see. Hence the second part.
      - alert: WorlddHandlerFailing
        expr: >-
          increase(worldd_game_failures_total[10m]) > 0
          or (worldd_game_failures_total unless worldd_game_failures_total offset 10m)
          and on (job, instance) up offset 10m == 1
        labels: {severity: warning}
        annotations:
          summary: "The game's handler {{ $labels.handler }} failed on {{ $labels.instance }}, and its effects were discarded."
          next_step: "That node's log has the error and the stack. Fix the handler."
      - alert: WorlddPlayersSlowed
        expr: worldd_updates_slowed > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has more players than it can serve, and slows their updates."
          next_step: "Give it more CPU, or add a node with worldctl cluster add --replica."
