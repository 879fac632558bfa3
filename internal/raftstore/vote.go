package raftstore

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/worlddb/worldd/internal/disk"
)

type voteRecord struct {
	Term      uint64 `json:"term"`
	VoteTerm  uint64 `json:"vote_term"`
	Candidate string `json:"candidate"`
}

// Vote is a raft.StableStore: the current term, and whom this node voted for.
type Vote struct {
	fs        disk.FS
	path      string
	onFailure func(error)

	mu       sync.Mutex
	stored   voteRecord
	failure  error
	voteTerm uint64 // told by Raft, and stored with the candidate that follows it
}

func votePath(dataDir string) string { return filepath.Join(dataDir, "vote") }

// CreateVote durably gives a new data directory its vote.
func CreateVote(fsys disk.FS, dataDir string) error {
	return disk.Replace(fsys, votePath(dataDir), disk.Seal(voteRecord{}))
}

// OpenVote reads the vote. If it cannot be stored later, onFailure is told and must stop the journal.
func OpenVote(fsys disk.FS, dataDir string, onFailure func(error)) (*Vote, error) {
	v := &Vote{fs: fsys, path: votePath(dataDir), onFailure: onFailure}
	err := disk.ReadSealed(fsys, v.path, &v.stored)
	if errors.Is(err, fs.ErrNotExist) {
		err = disk.Damaged(v.path, "the file is missing")
	}
	return v, err
}

// Resume returns the current term, given the last index of the log.
//
// Term 1 belongs to the entry that founds a cluster, and has no election. It is implied by
// a log that is not empty and never stored, so founding is one write, which a crash cannot halve.
func (v *Vote) Resume(last uint64) uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stored.Term = max(v.stored.Term, min(last, 1))
	return v.stored.Term
}

func (v *Vote) store(next voteRecord) error {
	if v.failure != nil || next == v.stored {
		return v.failure
	}
	if err := disk.Replace(v.fs, v.path, disk.Seal(next)); err != nil {
		v.failure = fmt.Errorf("store the Raft term and vote: %w", err)
		v.onFailure(v.failure)
		return v.failure
	}
	v.stored = next
	return nil
}

// SetUint64 reports a term that it could not store as stored, because Raft would panic.
// That is safe: the node is stopping, and in that term it can neither vote nor append.
func (v *Vote) SetUint64(key []byte, value uint64) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if string(key) == "LastVoteTerm" {
		v.voteTerm = value
		return nil
	}
	if value <= 1 {
		return nil
	}
	_ = v.store(voteRecord{value, v.stored.VoteTerm, v.stored.Candidate})
	return nil
}

// Set stores both halves of a vote in one write. Stored apart, a crash between
// them would turn an old vote into one of the new term.
func (v *Vote) Set(_, candidate []byte) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.store(voteRecord{v.stored.Term, v.voteTerm, string(candidate)})
}

func (v *Vote) GetUint64(key []byte) (uint64, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if string(key) == "LastVoteTerm" {
		return v.stored.VoteTerm, nil
	}
	return v.stored.Term, nil
}

func (v *Vote) Get([]byte) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stored.Candidate == "" {
		return nil, nil
	}
	return []byte(v.stored.Candidate), nil
}
