// Package storage keeps a running node's data directory intact, and within the space of its disk.
//
// It takes checkpoints, runs retention, scrubs every file, and repairs damage from a twin, by replay or from a peer.
// Nothing is deleted before its replacement has been checked, and writes are refused before the disk is completely
// full. One lock, checkpoints.mu, orders all changes to the stored files.
//
// The files' formats belong to the packages journal, snapshot and replay. This package only decides when to act on
// them.
package storage

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
)

const (
	alarmDamaged          = "damaged"
	alarmDamageRepaired   = "damage_repaired"
	alarmDiskLow          = "disk_low"
	alarmDiskFull         = "disk_full"
	alarmCheckpointFailed = "checkpoint_failed"
	alarmNoTwin           = "checkpoint_single_copy"
)

// peerPoll is how often a repair that involves a peer checks the condition that it waits for.
const peerPoll = 5 * time.Millisecond

// Config says what a node keeps, and who else needs its journal.
type Config struct {
	Checkpoints CheckpointPolicy
	History     journal.Retention
	// Now returns the world's time.
	Now func() time.Time
	// HasSink and HasArchive make retention keep the history that the sink or the archive has not read yet.
	HasSink, HasArchive bool
	// ArchiveIndex returns the first index that the archive lacks.
	ArchiveIndex func() uint64
}

// Keeper maintains one node's stored files.
type Keeper struct {
	*host.Host
	config  Config
	group   *membership.Group
	router  *forward.Router
	raftLog *raftstore.Log
	vote    *vote.Store

	// started is set once Raft runs.
	started atomic.Bool
	// oldestSeq is the seq at which the journal begins.
	oldestSeq   atomic.Uint64
	checkpoints checkpoints
	disk        diskState
	scrubber    scrubber
}

// New returns the keeper of a node that is about to recover. Recovery may call SuspectDamage, MakeRoomToStart and
// AwaitRoom. The node then calls Resume before it starts Raft, and Start afterwards.
func New(h *host.Host, group *membership.Group, router *forward.Router, config Config) *Keeper {
	k := &Keeper{Host: h, config: config, group: group, router: router}
	k.scrubber.wake = make(chan struct{}, 1)
	return k
}

// Resume takes over what recovery has loaded, and tells Raft's log which checkpoints there are.
func (k *Keeper) Resume(loaded *recovery.Loaded, raftLog *raftstore.Log, votes *vote.Store) {
	k.raftLog = raftLog
	k.vote = votes
	k.checkpoints.start(loaded, k.config.Now())
	k.retain(0)
}

// Start starts the goroutines that take checkpoints and scrub.
func (k *Keeper) Start() {
	k.started.Store(true)
	k.Go(k.checkpointLoop)
	k.Go(k.scrubLoop)
}

// WhileIdle waits for any checkpoint or repair that is under way, and calls fn before another can begin.
func (k *Keeper) WhileIdle(fn func()) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	fn()
}

// LastCheckpoint describes the newest checkpoint.
func (k *Keeper) LastCheckpoint() CheckpointInfo { return k.checkpoints.latest().CheckpointInfo }

// OldestSeq returns the seq at which the journal begins.
func (k *Keeper) OldestSeq() uint64 { return k.oldestSeq.Load() }

// History returns the committed transactions that the node still has.
func (k *Keeper) History() replay.History {
	known := k.checkpoints.positions()
	end, _ := k.Committed.Position()
	return replay.History{Journal: k.Dir.Journal, Files: k.Dir.HistoryFiles, End: end, Known: known}
}

// ReportRebuild raises the alarm for damage that made the node set its files aside.
func (k *Keeper) ReportRebuild(damage error) {
	k.Alarms.RaiseEvent(alarmDamageRepaired, fmt.Sprintf("this node could not repair its own files, "+
		"so it has set them aside and rebuilds from its peers: %v", damage))
}
