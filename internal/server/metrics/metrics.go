// Package metrics defines a node's Prometheus metrics, and keeps the recent samples that /v1/stats reports.
//
// Each node has a registry of its own, so several nodes can run in one process. The package imports nothing else of
// worldd, which lets the commit path count into it.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	dto "github.com/prometheus/client_model/go"
)

// Set holds one node's metrics. The help texts in New say what each one measures.
type Set struct {
	Registry *prometheus.Registry

	// Requests and commits.
	Requests        *prometheus.CounterVec
	Transactions    *prometheus.CounterVec
	CommitSeconds   prometheus.Observer
	Epochs          prometheus.Counter
	RejectedBatches prometheus.Counter
	HashChecks      prometheus.Counter

	// The journal, the checkpoints and the other files.
	SyncSeconds        prometheus.Observer
	JournalWritten     prometheus.Counter
	CheckpointSeconds  prometheus.Observer
	CheckpointPause    prometheus.Observer
	CheckpointFailures prometheus.Counter
	Backups            prometheus.Counter
	Scrubs             prometheus.Counter
	Repairs            prometheus.Counter
	ArchiveGaps        prometheus.Counter

	// Hibernation and Postgres.
	Hibernations      prometheus.Counter
	Wakes             prometheus.Counter
	VaultFetchSeconds prometheus.Observer
	VaultFailures     prometheus.Counter
	VaultDamage       prometheus.Counter
	VaultCollected    prometheus.Counter
	BlobsRepaired     prometheus.Counter
	SinkOverruns      prometheus.Counter

	// The game.
	TickSeconds  prometheus.Observer
	PhaseSeconds map[string]prometheus.Observer // by the phase of a tick
	TicksSkipped prometheus.Counter
	GameFailures *prometheus.CounterVec
}

// These are the bounds of the histograms' first buckets, in seconds.
const (
	pauseBucket      = 1.953125e-6
	tickBucket       = 15.625e-6
	ioBucket         = 125e-6
	checkpointBucket = 4e-3
)

// histogramOptions describes a histogram of 16 buckets, each with twice the bound of the one before.
func histogramOptions(name, help string, firstBucket float64) prometheus.HistogramOpts {
	return prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(firstBucket, 2, 16)}
}

// New returns a set of metrics in a new registry, which also has the metrics of the Go runtime and of the process.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counterVec := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, firstBucket float64) prometheus.Observer {
		return factory.NewHistogram(histogramOptions(name, help, firstBucket))
	}

	phaseOptions := histogramOptions("worldd_tick_phase_seconds", "Time of each phase of a tick.", tickBucket)
	phases := factory.NewHistogramVec(phaseOptions, []string{"phase"})
	byPhase := map[string]prometheus.Observer{}
	for _, phase := range []string{"zones", "input", "move", "think", "act", "settle"} {
		byPhase[phase] = phases.WithLabelValues(phase)
	}

	return &Set{
		Registry: registry,

		Requests: counterVec("worldd_http_requests_total",
			"HTTP requests answered, by route and status.", "route", "status"),
		Transactions: counterVec("worldd_transactions_total",
			"Transactions answered, by outcome.", "outcome"),
		CommitSeconds: histogram("worldd_commit_seconds",
			"Time from proposing a batch to its being applied.", ioBucket),
		Epochs: counter("worldd_epochs_total",
			"Epochs that this node has begun as leader."),
		RejectedBatches: counter("worldd_rejected_batches_total",
			"Committed batches that the accept rule ignored."),
		HashChecks: counter("worldd_hash_checks_total",
			"Comparisons of this node's state hash with the leader's."),

		SyncSeconds: histogram("worldd_journal_sync_seconds",
			"Time to write and sync one append.", ioBucket),
		JournalWritten: counter("worldd_journal_written_bytes_total",
			"Bytes appended to the journal."),
		CheckpointSeconds: histogram("worldd_checkpoint_seconds",
			"Time to write a checkpoint.", checkpointBucket),
		CheckpointPause: histogram("worldd_checkpoint_pause_seconds",
			"Time for which a checkpoint held up commits.", pauseBucket),
		CheckpointFailures: counter("worldd_checkpoint_failures_total",
			"Checkpoints that could not be written."),
		Backups: counter("worldd_backups_total",
			"Backups that this node has sent whole."),
		Scrubs: counter("worldd_scrubs_total",
			"Passes over the data directory that left every file intact."),
		Repairs: counter("worldd_repairs_total",
			"Damaged files that the node has repaired."),
		ArchiveGaps: counter("worldd_archive_gaps_total",
			"Gaps in the archive that the journal cannot fill."),

		Hibernations: counter("worldd_hibernations_total",
			"Accounts that this node has hibernated as leader."),
		Wakes: counter("worldd_wakes_total",
			"Accounts that this node has woken as leader."),
		VaultFetchSeconds: histogram("worldd_vault_fetch_seconds",
			"Time for which a request waited for blobs from Postgres.", ioBucket),
		VaultFailures: counter("worldd_vault_failures_total",
			"Reads and writes of the vault that Postgres did not carry out."),
		VaultDamage: counter("worldd_vault_damaged_total",
			"Blobs that a request found missing or altered in Postgres."),
		VaultCollected: counter("worldd_vault_collected_total",
			"Blobs that were deleted since nothing needs them."),
		BlobsRepaired: counter("worldd_blobs_repaired_total",
			"Blobs that Postgres or the archive had lost, and that were put back from the other."),
		SinkOverruns: counter("worldd_sink_overruns_total",
			"Times that a nearly full disk made retention prune what the sink had not read."),

		TickSeconds: histogram("worldd_tick_seconds",
			"Time of a whole tick, with its wait for the world.", tickBucket),
		PhaseSeconds: byPhase,
		TicksSkipped: counter("worldd_ticks_skipped_total",
			"Ticks that were too late to be caught up."),
		GameFailures: counterVec("worldd_game_failures_total",
			"Runs of a handler that failed, and were undone.", "handler"),
	}
}

// Gauge registers a gauge whose value comes from calling read at each scrape.
func (s *Set) Gauge(name, help string, read func() float64) {
	s.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// Gauges registers a gauge with one label. At each scrape, read returns the gauge's value for each value of the label.
func (s *Set) Gauges(name, help, label string, read func() map[string]int64) {
	desc := prometheus.NewDesc(name, help, []string{label}, nil)
	s.Registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for key, value := range read() {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), key)
		}
	}))
}

// Committed returns how many transactions the node has committed for callers while it led.
func (s *Set) Committed() uint64 {
	var metric dto.Metric
	_ = s.Transactions.WithLabelValues("committed").Write(&metric) // writing a counter cannot fail
	return uint64(metric.GetCounter().GetValue())
}
