package node

import (
	"github.com/worlddb/worldd/replay"
)

// registerGauges adds the gauges that every node has.
func (n *Node) registerGauges() {
	n.registerAlarmGauge()
	n.registerWorldGauges()
	n.registerStorageGauges()
	n.registerRaftGauges()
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

func (n *Node) registerWorldGauges() {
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
	n.Metrics.Gauges("worldd_hibernated_accounts", "Hibernated accounts, by where their blobs are.", "store",
		func() map[string]int64 {
			all, vaulted := n.Committed.SleeperCount()
			return map[string]int64{"checkpoint": all - vaulted, "postgres": vaulted}
		})
}

func (n *Node) registerStorageGauges() {
	gauge := n.Metrics.Gauge
	gauge("worldd_disk_free_bytes", "The room left on the data directory's disk.", func() float64 {
		return float64(n.diskFreeBytes())
	})
	gauge("worldd_history_since_timestamp_seconds", "The time of the oldest ledger history that is kept.", func() float64 {
		since, _ := n.Storage.Horizons()
		return float64(since.Unix())
	})
	gauge("worldd_journal_bytes", "The size of the journal, without its twins.", func() float64 {
		return float64(n.Dir.Journal.Bytes())
	})
	gauge("worldd_history_file_bytes", "The size of the history files, without their twins.", func() float64 {
		withoutTwins, _ := n.Dir.HistoryFiles.Bytes()
		return float64(withoutTwins)
	})
	gauge("worldd_checkpoint_seq", "The seq of the newest checkpoint.", func() float64 {
		return float64(n.Storage.LastCheckpoint().Seq)
	})
}

func (n *Node) registerRaftGauges() {
	n.flagGauge("worldd_ready", "1 while the node can get writes committed.", n.Ready)
	n.flagGauge("worldd_leader", "1 while the node leads.", n.Leads)
	n.flagGauge("worldd_diverged", "1 if the node's state hash differed from the leader's at the last check.",
		n.diverged.Load)
	n.Metrics.Gauge("worldd_term", "The Raft term. It rises with each election.", func() float64 {
		return float64(n.raft.CurrentTerm())
	})
}

// flagGauge adds a gauge that is 1 while read returns true, and otherwise 0.
func (n *Node) flagGauge(name, help string, read func() bool) {
	n.Metrics.Gauge(name, help, func() float64 {
		if read() {
			return 1
		}
		return 0
	})
}
