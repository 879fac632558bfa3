package node

import (
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/replay"
)

// Status describes the node's part in the world.
type Status struct {
	Node, Role   string
	Checkpoint   storage.CheckpointInfo
	JournalBytes int64
	Diverged     bool
	Alarms       []host.Alarm
	// HistorySince is the time of the oldest ledger history that is kept, and JournalSince that of the oldest event of any kind.
	HistorySince, JournalSince time.Time
	DiskFreeBytes              int64
}

// Status returns the node's status.
func (n *Node) Status() Status {
	s := Status{Node: n.Members.ID().Name(), Diverged: n.diverged.Load(), Role: "follower", Checkpoint: n.Storage.LastCheckpoint(), JournalBytes: n.Dir.Journal.Bytes()}
	if n.raft.State() == raft.Leader {
		s.Role = "leader"
	}
	s.Alarms = n.Alarms.List()
	s.DiskFreeBytes = n.diskFreeBytes()
	s.HistorySince, s.JournalSince = n.Storage.Horizons()
	return s
}

func (n *Node) diskFreeBytes() int64 {
	free, _, _ := n.Dir.FS.Space(n.Dir.Dir) // a disk that cannot be asked has no room to offer
	return free
}

func (n *Node) registerGauges() {
	n.registerAlarmGauge()
	n.Metrics.Gauge("worldd_disk_free_bytes", "The room left on the data directory's disk.", func() float64 { return float64(n.diskFreeBytes()) })
	n.Metrics.Gauge("worldd_history_since_timestamp_seconds", "The time of the oldest ledger history that is kept.", func() float64 {
		since, _ := n.Storage.Horizons()
		return float64(since.Unix())
	})
	gauge := func(name, help string, read func(*replay.State) int64) {
		n.Metrics.Gauge(name, help, func() (value float64) {
			_ = n.Committed.View(func(s *replay.State) error {
				value = float64(read(s))
				return nil
			})
			return value
		})
	}
	gauge("worldd_seq", "The seq of the last committed event.", func(s *replay.State) int64 { return int64(s.Seq) })
	gauge("worldd_accounts", "Accounts that exist.", func(s *replay.State) int64 { return s.World.AccountCount() })
	gauge("worldd_entities", "Entities in the world.", func(s *replay.State) int64 {
		entities, _ := s.World.Population()
		return entities
	})
	gauge("worldd_players", "Players in the world.", func(s *replay.State) int64 {
		_, players := s.World.Population()
		return players
	})
	gauge("worldd_tick", "The number of the last committed tick.", func(s *replay.State) int64 {
		tick, _ := s.World.Clock()
		return tick
	})
	n.Metrics.Gauges("worldd_supply", "The total of each currency.", "currency", func() (supply map[string]int64) {
		_ = n.Committed.View(func(s *replay.State) error {
			supply = s.World.Supply()
			return nil
		})
		return supply
	})
	n.Metrics.Gauge("worldd_journal_bytes", "The size of the journal, without its twins.", func() float64 { return float64(n.Dir.Journal.Bytes()) })
	n.Metrics.Gauge("worldd_history_file_bytes", "The size of the history files, without their twins.", func() float64 {
		own, _ := n.Dir.Ledger.Bytes()
		return float64(own)
	})
	n.Metrics.Gauge("worldd_checkpoint_seq", "The seq of the newest checkpoint.", func() float64 { return float64(n.Storage.LastCheckpoint().Seq) })
	n.Metrics.Gauges("worldd_hibernated_accounts", "Hibernated accounts, by where their blobs are.", "store", func() map[string]int64 {
		all, vaulted := n.Committed.SleeperCount()
		return map[string]int64{"checkpoint": all - vaulted, "postgres": vaulted}
	})
	n.flagGauge("worldd_ready", "1 while the node can get writes committed.", n.Ready)
	n.flagGauge("worldd_leader", "1 while the node leads.", n.Leads)
	n.flagGauge("worldd_diverged", "1 if the node's state hash differed from the leader's at the last check.", n.diverged.Load)
	n.Metrics.Gauge("worldd_term", "The Raft term. It rises with each election.", func() float64 { return float64(n.raft.CurrentTerm()) })
}

func (n *Node) flagGauge(name, help string, read func() bool) {
	n.Metrics.Gauge(name, help, func() float64 {
		if read() {
			return 1
		}
		return 0
	})
}

// Lifecycle returns booting, running or draining.
func (n *Node) Lifecycle() string {
	switch {
	case n.Retiring.Load() || n.Life.Err() != nil:
		return "draining"
	case n.booted.Load() || n.Ready():
		n.booted.Store(true)
		return "running"
	}
	return "booting"
}

// describe fills in the parts of the node's hello that tell how it is.
func (n *Node) describe(h *cluster.Hello) {
	h.Ready = n.Ready() && !n.Retiring.Load() && !n.DiskFull.Load()
	h.Diverged = n.diverged.Load()
	h.Oldest = n.Storage.OldestSeq()
	h.Time = n.Clock.KnownTime()
	h.SystemTime = n.Clock.SystemTime()
	if h.Leading && n.transport != nil {
		at, _ := n.Committed.Position()
		h.Acknowledged = n.transport.Acknowledged(at.Term)
	}
}

func (n *Node) registerAlarmGauge() {
	n.Metrics.Gauges("worldd_alarm", "1 for each alarm that is raised.", "code", func() map[string]int64 {
		raised := map[string]int64{}
		for _, alarm := range n.Alarms.List() {
			raised[alarm.Code] = 1
		}
		return raised
	})
}
