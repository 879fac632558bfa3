package api

import (
	"net/http"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

type statusReply struct {
	nodeStatus
	worldStatus
}

// nodeStatus is the part of the status that is about the node which answers.
type nodeStatus struct {
	Node          string          `json:"node"`
	Role          string          `json:"role"`
	Ready         bool            `json:"ready"`
	JournalBytes  int64           `json:"journal_bytes,string"`
	Diverged      bool            `json:"diverged"`
	Lifecycle     string          `json:"lifecycle"`
	DiskFreeBytes int64           `json:"disk_free_bytes,string"`
	HistorySince  string          `json:"history_since"`
	JournalSince  string          `json:"journal_since"`
	Alarms        []host.Alarm    `json:"alarms"`
	Sink          *sinkReply      `json:"sink,omitempty"`
	Checkpoint    checkpointReply `json:"checkpoint,omitzero"`
}

// worldStatus is the part of the status that is about the committed world.
type worldStatus struct {
	Seq      uint64            `json:"seq,string"`
	World    string            `json:"world"`
	Timeline string            `json:"timeline"`
	Hash     string            `json:"hash"`
	Supply   map[string]string `json:"supply"`
	Accounts accountCounts     `json:"accounts"`
	Tick     int64             `json:"tick,string"`
	Entities int64             `json:"entities,string"`
	Players  int64             `json:"players,string"`
	Timers   int64             `json:"timers,string"`
	Zones    []zoneStatus      `json:"zones"`
	// Instances is only a count, since there can be many.
	Instances  int64           `json:"instances,string"`
	Steps      []stepStatus    `json:"steps"`
	Deployment deploymentReply `json:"deployment,omitzero"`
}

type accountCounts struct {
	Awake      int64 `json:"awake,string"`
	Hibernated int64 `json:"hibernated,string"`
	InPostgres int64 `json:"in_postgres,string"`
}

type zoneStatus struct {
	Name     string `json:"name"`
	Awake    bool   `json:"awake"`
	Entities int64  `json:"entities,string"`
	Players  int64  `json:"players,string"`
}

// getStatus serves GET /v1/status.
func (s *Server) getStatus(*http.Request) (statusReply, error) {
	status := statusReply{nodeStatus: s.describeNode()}
	var catalog world.Catalog
	err := s.node.Committed.View(func(state *replay.State) error {
		status.worldStatus = describeWorld(state)
		catalog = state.World.Catalog()
		return nil
	})
	if err != nil {
		return status, err
	}
	status.Steps, err = s.describeSteps(catalog)
	return status, err
}

func (s *Server) describeNode() nodeStatus {
	status := s.node.Status()
	result := nodeStatus{
		Node:          status.Node,
		Role:          status.Role,
		Ready:         s.node.Ready(),
		JournalBytes:  status.JournalBytes,
		Diverged:      status.Diverged,
		Lifecycle:     s.node.Lifecycle(),
		DiskFreeBytes: status.DiskFreeBytes,
		HistorySince:  formatTime(status.HistorySince),
		JournalSince:  formatTime(status.JournalSince),
		Alarms:        status.Alarms,
	}
	if s.node.Sink != nil {
		result.Sink = newSinkReply(s.node.Sink.Status())
	}
	if status.Checkpoint.ID != "" {
		result.Checkpoint = newCheckpointReply(status.Checkpoint)
	}
	return result
}

func describeWorld(state *replay.State) worldStatus {
	w := state.World
	sleepers, vaulted := w.SleeperCount()
	tick, _ := w.Clock()
	entities, players := w.Population()
	result := worldStatus{
		Seq:      state.Seq,
		World:    w.Catalog().Name,
		Timeline: state.Timeline,
		Hash:     w.Hash(),
		Supply:   formatAmounts(w.Supply()),
		Accounts: accountCounts{Awake: w.AccountCount() - sleepers, Hibernated: sleepers, InPostgres: vaulted},
		Tick:     tick,
		Entities: entities,
		Players:  players,
		Timers:   w.TimerCount(),
		Zones:    []zoneStatus{},
	}
	result.Deployment = newDeploymentReply(state, w.Deployment())
	w.EachZone(func(name string, zone world.ZoneState) {
		spec := w.ZoneSpec(name)
		if spec.Instance {
			result.Instances++
		} else if !spec.Retired || zone.Entities > 0 {
			result.Zones = append(result.Zones, zoneStatus{
				Name:     strings.Clone(name),
				Awake:    zone.Flags&world.ZoneAwake != 0,
				Entities: zone.Entities,
				Players:  zone.Players,
			})
		}
	})
	return result
}

type checkpointReply struct {
	Checkpoint string `json:"checkpoint"`
	Seq        uint64 `json:"seq,string"`
	Hash       string `json:"hash"`
}

func newCheckpointReply(info storage.CheckpointInfo) checkpointReply {
	return checkpointReply{Checkpoint: info.ID, Seq: info.Seq, Hash: info.Hash}
}

// postCheckpoint serves POST /v1/checkpoint.
func (s *Server) postCheckpoint(w http.ResponseWriter, _ *http.Request) error {
	// A large world's checkpoint can outlast the server's usual deadline.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	info, err := s.node.Storage.Checkpoint()
	if err != nil {
		return err
	}
	return writeReply(w, http.StatusOK, newCheckpointReply(info))
}
