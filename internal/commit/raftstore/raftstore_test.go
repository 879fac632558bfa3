package raftstore

import (
	"errors"
	"io"
	"maps"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type idle struct{ raft.MockFSM }

func (*idle) Restore(io.ReadCloser) error { return nil }

// follower is a real Raft on these stores, to which the test plays the leader.
type follower struct {
	t      *testing.T
	disk   *simdisk.Disk
	log    *Log
	leader *raft.InmemTransport
}

var header = raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte("leader"), Addr: []byte("leader")}

func newFollower(t *testing.T, checkpoint replay.Position) *follower {
	f := &follower{t: t, disk: simdisk.New()}
	must(t, errors.Join(journal.Create(f.disk, "/d/journal", 1, nil, journal.Options{}), vote.Create(f.disk, "/d")))
	j, err := journal.Open(f.disk, "/d/journal", journal.Options{})
	must(t, errors.Join(err, j.StartWriting()))
	votes, err := vote.Open(f.disk, "/d", j.Stop)
	must(t, err)
	f.log = NewLog(j, func(err error) { t.Error(err) })
	snapshots := &Snapshots{
		Checkpoints: snapshot.Checkpoints{FS: f.disk, DataDir: "/d"},
		Abandon:     func() {},
		Install: func(r io.Reader) error {
			_, err := io.Copy(io.Discard, r)
			return errors.Join(err, f.log.ContinueFrom(checkpoint))
		},
	}
	config := raft.DefaultConfig()
	config.LocalID = "follower"
	config.Logger = hclog.NewNullLogger()
	config.TrailingLogs = math.MaxUint64
	_, own := raft.NewInmemTransport("follower")
	_, f.leader = raft.NewInmemTransportWithTimeout("leader", time.Minute)
	f.leader.Connect("follower", own)
	r, err := raft.NewRaft(config, &idle{}, f.log, votes, snapshots, own)
	must(t, err)
	t.Cleanup(func() { _ = errors.Join(r.Shutdown().Error(), j.Close()) })
	return f
}

// send appends entries of a term from one index to another, after an entry of prevTerm.
func (f *follower) send(term, prevTerm, from, to uint64) bool {
	req := &raft.AppendEntriesRequest{RPCHeader: header, Term: term, PrevLogEntry: from - 1, PrevLogTerm: prevTerm}
	resp := &raft.AppendEntriesResponse{}
	for index := from; index <= to; index++ {
		req.Entries = append(req.Entries, &raft.Log{Index: index, Term: term})
	}
	must(f.t, f.leader.AppendEntries("follower", "follower", req, resp))
	return resp.Success
}

func (f *follower) install(term uint64, at replay.Position) {
	req := &raft.InstallSnapshotRequest{
		RPCHeader:       header,
		SnapshotVersion: raft.SnapshotVersionMax,
		Term:            term,
		LastLogIndex:    at.Index,
		LastLogTerm:     at.Term,
		Size:            1,
		Configuration:   raft.EncodeConfiguration(raft.Configuration{}),
	}
	resp := &raft.InstallSnapshotResponse{}
	must(f.t, f.leader.InstallSnapshot("follower", "follower", req, resp, strings.NewReader("x")))
	if !resp.Success {
		f.t.Fatal("the checkpoint was refused")
	}
}

// terms returns the term of each entry that survives a power loss.
func (f *follower) terms() map[uint64]uint64 {
	j, err := journal.Open(f.disk.Crash(nil), "/d/journal", journal.Options{})
	must(f.t, err)
	terms := map[uint64]uint64{}
	r := j.NewReader()
	for index, last := j.Bounds(); index <= last; index++ {
		e, err := r.Read(index)
		must(f.t, err)
		terms[index] = e.Term
	}
	return terms
}

func TestOverruledSuffixIsDurablyGone(t *testing.T) {
	f := newFollower(t, replay.Position{})
	if !f.send(2, 0, 1, 5) || !f.send(3, 2, 3, 3) || !maps.Equal(f.terms(), map[uint64]uint64{1: 2, 2: 2, 3: 3}) {
		t.Error(f.terms())
	}
	if err := f.log.GetLog(4, new(raft.Log)); err != raft.ErrLogNotFound { //nolint:errorlint // Raft compares this way
		t.Errorf("a dropped entry gives %v", err)
	}
}

func TestCheckpointOverALongerStaleLogDoesNotLoop(t *testing.T) {
	at := replay.Position{Index: 5, Term: 3}
	f := newFollower(t, at)
	f.send(2, 0, 1, 9)
	f.install(3, at)
	if !f.send(3, 3, 6, 7) || !f.send(3, 3, 8, 8) || !maps.Equal(f.terms(), map[uint64]uint64{6: 3, 7: 3, 8: 3}) {
		t.Error(f.terms())
	}
}

func TestCheckpointKeepsALogThatLeadsUpToIt(t *testing.T) {
	at := replay.Position{Index: 5, Term: 2}
	f := newFollower(t, at)
	f.send(2, 0, 1, 9)
	f.install(2, at)
	if len(f.terms()) != 9 {
		t.Errorf("acknowledged entries are gone: %v", f.terms())
	}
}

func TestNodeThatCannotStoreItsTermAcknowledgesNothing(t *testing.T) {
	f := newFollower(t, replay.Position{})
	f.disk.SetHook(func(_, path string) error {
		if strings.Contains(path, "vote") {
			return syscall.ENOSPC
		}
		return nil
	})
	if f.send(2, 0, 1, 1) {
		t.Error("it took an entry in a term that it will forget")
	}
}
