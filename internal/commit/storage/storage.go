// Package storage keeps a running node's data directory whole, and within its disk.
//
// It takes checkpoints, has retention delete what need not be kept, scrubs every file, and repairs damage from a twin,
// by replay or from a peer. Nothing is deleted before what replaces it has been checked, and writes are refused before
// the disk is quite full. One lock, that of the checkpoints, orders all changes to the stored files.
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

// peerPoll is how often a repair looks whether what it waits for has come.
const peerPoll = 5 * time.Millisecond

// Config says what a node keeps, and who else needs its journal.
type Config struct {
	Checkpoints CheckpointPolicy
	History     journal.Retention
	// Now is the world's time.
	Now func() time.Time
	// The sink and the archive hold back the history that they have not read.
	HasSink, HasArchive bool
	// ArchiveIndex returns the first index that the archive lacks.
	ArchiveIndex func() uint64
}

// Keeper looks after one node's stored files.
type Keeper struct {
	*host.Host
	config  Config
	group   *membership.Group
	router  *forward.Router
	raftLog *raftstore.Log
	vote    *vote.Store

	// started is set once Raft runs.
	started atomic.Bool
	// oldest is the seq at which the journal begins.
	oldest      atomic.Uint64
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

// Start begins to take checkpoints and to scrub.
func (k *Keeper) Start() {
	k.started.Store(true)
	k.Go(k.keepCheckpointing)
	k.Go(k.keepScrubbing)
}

// WhileIdle waits for a checkpoint or a repair that is under way, and runs fn before another can begin.
func (k *Keeper) WhileIdle(fn func()) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	fn()
}

// LastCheckpoint names the newest checkpoint.
func (k *Keeper) LastCheckpoint() CheckpointInfo { return k.checkpoints.latest().CheckpointInfo }

// OldestSeq returns the seq at which the journal begins.
func (k *Keeper) OldestSeq() uint64 { return k.oldest.Load() }

// History returns the committed transactions that the node still has.
func (k *Keeper) History() replay.History {
	known := k.checkpoints.positions()
	end, _ := k.Committed.Position()
	return replay.History{Journal: k.Dir.Journal, Ledger: k.Dir.Ledger, End: end, Known: known}
}

// ForgetHorizons has the times at which history begins looked up again, since the clock has been corrected.
func (k *Keeper) ForgetHorizons() { k.disk.horizons.Store(&horizons{}) }

// ReportRebuild raises the alarm for damage that made the node set its files aside.
func (k *Keeper) ReportRebuild(damage error) {
	k.Alarms.RaiseEvent(alarmDamageRepaired, fmt.Sprintf("this node could not repair its own files, "+
		"so it has set them aside and rebuilds from its peers: %v", damage))
}
