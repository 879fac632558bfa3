// Package vote stores what Raft must remember beside its log: the current term, and whom this node voted for.
//
// They are in the data directory's "vote" file, which is sealed JSON (see disk.Seal) and has a twin. A vote and its
// term are stored in one write, so that no crash or damaged file lets a node vote twice.
//
// The package is no part of worldd's API promise, and may change in any release.
package vote

import (
	"fmt"
	"path/filepath"
	"sync"

	"github.com/worlddb/worldd/internal/system/disk"
)

// voteTermKey is the key under which Raft sets and gets the term of its last vote.
const voteTermKey = "LastVoteTerm"

// record is the content of the vote file.
type record struct {
	Term      uint64 `json:"term"`
	VoteTerm  uint64 `json:"vote_term"`
	Candidate string `json:"candidate"`
}

// Store is a raft.StableStore: the current term, and whom this node voted for.
type Store struct {
	// AwaitRoom, if set, is called when the disk is full. The write is tried again unless it returns false.
	AwaitRoom func() bool

	files     disk.Pair
	onFailure func(error)

	mu              sync.Mutex
	stored          record
	failure         error
	pendingVoteTerm uint64 // Raft sets this first, and it is stored together with the candidate that Raft sets next
}

// Files returns the file that holds a data directory's vote, with its twin.
func Files(fsys disk.FS, dataDir string) disk.Pair {
	return disk.Pair{FS: fsys, DataDir: dataDir, Name: "vote"}
}

// Create durably writes the empty vote of a new data directory.
func Create(fsys disk.FS, dataDir string) error {
	return Files(fsys, dataDir).Write(record{})
}

// Open reads a data directory's vote. If a later write fails, the store calls onFailure, which must stop the journal.
func Open(fsys disk.FS, dataDir string, onFailure func(error)) (*Store, error) {
	v := &Store{files: Files(fsys, dataDir), onFailure: onFailure}
	return v, disk.AsDamage(filepath.Join(dataDir, v.files.Name), v.files.Read(&v.stored))
}

// Repair rewrites the vote file and its twin unless they hold the current vote. It returns the damage that they had.
func (v *Store) Repair() (disk.Findings, error) {
	if !v.mu.TryLock() {
		return disk.Findings{}, nil // a write is replacing both, and may be waiting for room
	}
	defer v.mu.Unlock()
	if v.failure != nil {
		return disk.Findings{}, nil
	}
	stored := v.stored
	if stored.Term == 1 {
		stored.Term = 0 // see Resume
	}
	return v.files.Repair(stored)
}

// Resume returns the current term, given the last index of the log.
//
// Term 1 belongs to the entry that founds a cluster, and has no election. It is never stored, because a log that is
// not empty implies it. Founding a cluster is therefore a single write, which a crash cannot leave half done.
func (v *Store) Resume(last uint64) uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stored.Term = max(v.stored.Term, min(last, 1))
	return v.stored.Term
}

// store durably replaces the record. After one failure, every later call fails too.
func (v *Store) store(next record) error {
	if v.failure != nil || next == v.stored {
		return v.failure
	}
	err := v.files.Write(next)
	for disk.IsFull(err) && v.AwaitRoom != nil && v.AwaitRoom() {
		err = v.files.Write(next)
	}
	if err != nil {
		v.failure = fmt.Errorf("store the Raft term and vote: %w", err)
		v.onFailure(v.failure)
		return v.failure
	}
	v.stored = next
	return nil
}

// SetUint64 implements raft.StableStore. It returns nil even if it could not store the term, because Raft would panic.
// That is safe: the node is stopping, and in that term it can neither vote nor append.
func (v *Store) SetUint64(key []byte, value uint64) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if string(key) == voteTermKey {
		v.pendingVoteTerm = value
		return nil
	}
	if value <= 1 {
		return nil // see Resume
	}
	_ = v.store(record{Term: value, VoteTerm: v.stored.VoteTerm, Candidate: v.stored.Candidate})
	return nil
}

// Set implements raft.StableStore. It stores the candidate and the vote's term in one write. If they were stored apart,
// a crash in between would turn an old vote into a vote of the new term.
func (v *Store) Set(_, candidate []byte) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.store(record{Term: v.stored.Term, VoteTerm: v.pendingVoteTerm, Candidate: string(candidate)})
}

// GetUint64 implements raft.StableStore. It returns the current term, or the term of the last vote.
func (v *Store) GetUint64(key []byte) (uint64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if string(key) == voteTermKey {
		return v.stored.VoteTerm, nil
	}
	return v.stored.Term, nil
}

// Get implements raft.StableStore. It returns the candidate of the last vote, or nil.
func (v *Store) Get([]byte) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stored.Candidate == "" {
		return nil, nil
	}
	return []byte(v.stored.Candidate), nil
}
