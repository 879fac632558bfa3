// Package metrics names everything that /metrics reports.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Set is one node's metrics.
type Set struct {
	Registry *prometheus.Registry

	Transactions       *prometheus.CounterVec
	CommitSeconds      prometheus.Observer
	SyncSeconds        prometheus.Observer
	JournalWritten     prometheus.Counter
	Epochs             prometheus.Counter
	RejectedBatches    prometheus.Counter
	HashChecks         prometheus.Counter
	CheckpointSeconds  prometheus.Observer
	CheckpointPause    prometheus.Observer
	CheckpointFailures prometheus.Counter
	Backups            prometheus.Counter
	Scrubs             prometheus.Counter
	Repairs            prometheus.Counter
	ArchiveGaps        prometheus.Counter
	Requests           *prometheus.CounterVec
	Hibernations       prometheus.Counter
	Wakes              prometheus.Counter
	VaultFetchSeconds  prometheus.Observer
	VaultFailures      prometheus.Counter
	VaultDamage        prometheus.Counter
	VaultCollected     prometheus.Counter
	BlobsRepaired      prometheus.Counter
	SinkOverruns       prometheus.Counter
	TickSeconds        prometheus.Observer
	PhaseSeconds       map[string]prometheus.Observer
	TicksSkipped       prometheus.Counter
	GameFailures       *prometheus.CounterVec
}

// New returns a set in a registry of its own.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, least float64) prometheus.Observer {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 16)})
	}
	phases := with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "worldd_tick_phase_seconds", Help: "Time of each phase of a tick.", Buckets: prometheus.ExponentialBuckets(15.625e-6, 2, 16),
	}, []string{"phase"})
	byPhase := map[string]prometheus.Observer{}
	for _, phase := range []string{"zones", "input", "move", "think", "act", "settle"} {
		byPhase[phase] = phases.WithLabelValues(phase)
	}
	return &Set{
		TickSeconds:        seconds("worldd_tick_seconds", "Time of a whole tick, with its wait for the world.", 15.625e-6),
		PhaseSeconds:       byPhase,
		TicksSkipped:       counter("worldd_ticks_skipped_total", "Ticks that were too late to be caught up."),
		GameFailures:       counters("worldd_game_failures_total", "Runs of a handler that failed, and were undone.", "handler"),
		Registry:           registry,
		Transactions:       counters("worldd_transactions_total", "Transactions answered, by outcome.", "outcome"),
		CommitSeconds:      seconds("worldd_commit_seconds", "Time from proposing a batch to its being applied.", 125e-6),
		SyncSeconds:        seconds("worldd_journal_sync_seconds", "Time to write and sync one append.", 125e-6),
		JournalWritten:     counter("worldd_journal_written_bytes_total", "Bytes appended to the journal."),
		Epochs:             counter("worldd_epochs_total", "Epochs that this node has begun as leader."),
		RejectedBatches:    counter("worldd_rejected_batches_total", "Committed batches that the accept rule ignored."),
		HashChecks:         counter("worldd_hash_checks_total", "Comparisons of this node's state hash with the leader's."),
		CheckpointSeconds:  seconds("worldd_checkpoint_seconds", "Time to write a checkpoint.", 4e-3),
		CheckpointPause:    seconds("worldd_checkpoint_pause_seconds", "Time for which a checkpoint held up commits.", 1.953125e-6),
		CheckpointFailures: counter("worldd_checkpoint_failures_total", "Checkpoints that could not be written."),
		Scrubs:             counter("worldd_scrubs_total", "Passes over the data directory that left every file intact."),
		Repairs:            counter("worldd_repairs_total", "Damaged files that the node has repaired."),
		Backups:            counter("worldd_backups_total", "Backups that this node has sent whole."),
		ArchiveGaps:        counter("worldd_archive_gaps_total", "Gaps in the archive that the journal cannot fill."),
		Requests:           counters("worldd_http_requests_total", "HTTP requests answered, by route and status.", "route", "status"),
		Hibernations:       counter("worldd_hibernations_total", "Accounts that this node has hibernated as leader."),
		Wakes:              counter("worldd_wakes_total", "Accounts that this node has woken as leader."),
		VaultFetchSeconds:  seconds("worldd_vault_fetch_seconds", "Time for which a request waited for blobs from Postgres.", 125e-6),
		VaultFailures:      counter("worldd_vault_failures_total", "Reads and writes of the vault that Postgres did not carry out."),
		VaultDamage:        counter("worldd_vault_damaged_total", "Blobs that a request found missing or altered in Postgres."),
		VaultCollected:     counter("worldd_vault_collected_total", "Blobs that were deleted since nothing needs them."),
		BlobsRepaired:      counter("worldd_blobs_repaired_total", "Blobs that Postgres or the archive had lost, and that were put back from the other."),
		SinkOverruns:       counter("worldd_sink_overruns_total", "Times that a nearly full disk made retention prune what the sink had not read."),
	}
}

// Gauge registers a value that is read at each scrape.
func (s *Set) Gauge(name, help string, read func() float64) {
	s.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// Gauges registers a value for each of a changing set of labels.
func (s *Set) Gauges(name, help, label string, read func() map[string]int64) {
	desc := prometheus.NewDesc(name, help, []string{label}, nil)
	s.Registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for key, value := range read() {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), key)
		}
	}))
}
