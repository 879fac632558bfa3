// Package vote stores what Raft must remember beside its log: the current term, and whom this node voted for.
//
// A vote and its term are stored in one write, with a twin, so that no crash or damaged file lets a node vote twice.
//
// The package is no part of worldd's API promise, and may change in any release.
package vote

import (
	"fmt"
	"path/filepath"
	"sync"

	"github.com/worlddb/worldd/internal/system/disk"
)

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

	mu       sync.Mutex
	stored   record
	failure  error
	voteTerm uint64 // told by Raft, and stored with the candidate that follows it
}

// Files returns the file that holds a data directory's vote, with its twin.
func Files(fsys disk.FS, dataDir string) disk.Pair {
	return disk.Pair{FS: fsys, DataDir: dataDir, Name: "vote"}
}

// Create durably gives a new data directory its vote.
func Create(fsys disk.FS, dataDir string) error {
	return Files(fsys, dataDir).Write(record{})
}

// Open reads the vote. If it cannot be stored later, onFailure is told and must stop the journal.
func Open(fsys disk.FS, dataDir string, onFailure func(error)) (*Store, error) {
	v := &Store{files: Files(fsys, dataDir), onFailure: onFailure}
	return v, disk.AsDamage(filepath.Join(dataDir, v.files.Name), v.files.Read(&v.stored))
}

// Mend writes the vote's files again if they do not hold it, and returns their damage.
func (v *Store) Mend() (disk.Findings, error) {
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
	return v.files.Mend(stored)
}

// Resume returns the current term, given the last index of the log.
//
// Term 1 belongs to the entry that founds a cluster, and has no election. It is implied by
// a log that is not empty and never stored, so founding is one write, which a crash cannot halve.
func (v *Store) Resume(last uint64) uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stored.Term = max(v.stored.Term, min(last, 1))
	return v.stored.Term
}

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

// SetUint64 reports a term that it could not store as stored, because Raft would panic.
// That is safe: the node is stopping, and in that term it can neither vote nor append.
func (v *Store) SetUint64(key []byte, value uint64) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if string(key) == "LastVoteTerm" {
		v.voteTerm = value
		return nil
	}
	if value <= 1 {
		return nil
	}
	_ = v.store(record{value, v.stored.VoteTerm, v.stored.Candidate})
	return nil
}

// Set stores both halves of a vote in one write. Stored apart, a crash between
// them would turn an old vote into one of the new term.
func (v *Store) Set(_, candidate []byte) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.store(record{v.stored.Term, v.voteTerm, string(candidate)})
}

func (v *Store) GetUint64(key []byte) (uint64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if string(key) == "LastVoteTerm" {
		return v.stored.VoteTerm, nil
	}
	return v.stored.Term, nil
}

func (v *Store) Get([]byte) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stored.Candidate == "" {
		return nil, nil
	}
	return []byte(v.stored.Candidate), nil
}
