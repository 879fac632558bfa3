package cluster

import (
	"errors"
	"io"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	rpcTimeout = 3 * time.Second
	// The transfer of a checkpoint may take rpcTimeout for each snapshotScaleBytes.
	snapshotScaleBytes = 2 << 20
	pooledConns        = 3
	redialPause        = 50 * time.Millisecond
)

// Transport wraps Raft's network transport, to avoid the traps that docs/architecture.md lists.
type Transport struct {
	*raft.NetworkTransport // embedded, which keeps pre-vote on
	network                *Network
	// Replicating reports whether this node still leads in the term, and still has that follower.
	Replicating func(term uint64, follower raftconf.ID) bool
	// Stalled reports whether this node's disk has stopped answering.
	Stalled func() bool

	mu sync.Mutex
	// acknowledged has the last entry that each follower has stored in ackTerm.
	acknowledged map[raftconf.ID]uint64
	ackTerm      uint64
}

// Transport returns the transport for Raft on the node with this id.
func (n *Network) Transport(id raftconf.ID, log hclog.Logger) *Transport {
	t := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream:                  stream{inbox: n.raft, network: n, id: id},
		Logger:                  log,
		MaxPool:                 pooledConns,
		Timeout:                 rpcTimeout,
		MsgpackUseNewTimeFormat: true,
		// No pipeline: it would bypass AppendEntries below, and a follower syncs one request at a time anyway.
		MaxRPCsInFlight: 1,
	})
	t.TimeoutScale = snapshotScaleBytes
	return &Transport{NetworkTransport: t, network: n}
}

// stream is the network as a raft.StreamLayer.
type stream struct {
	*inbox
	network *Network
	id      raftconf.ID
}

// Dial implements raft.StreamLayer.
func (s stream) Dial(route raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return s.network.dial(raftconf.ParseRoute(route), forRaft)
}

// Addr returns the node's id as its address, since Raft tells candidates apart by their addresses.
func (s stream) Addr() net.Addr { return &net.UnixAddr{Name: string(s.id), Net: "worldd"} }

// SetHeartbeatHandler does nothing, which turns Raft's heartbeat fast path off. That path changes the term outside
// Raft's main loop, which can then store a deposed leader's entries, so that replicas diverge.
func (*Transport) SetHeartbeatHandler(func(raft.RPC)) {}

var errStalled = errors.New("this node's disk is stalled, so it lets another lead")

// AppendEntries sends entries or a heartbeat.
func (t *Transport) AppendEntries(
	id raft.ServerID, route raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse,
) error {
	// Raft's heartbeats do not depend on its disk, so a leader with a stalled disk would lead for ever without committing.
	if t.Stalled() {
		return errStalled
	}
	if isHeartbeat := req.PrevLogEntry == 0 && len(req.Entries) == 0; isHeartbeat {
		return t.NetworkTransport.AppendEntries(id, route, req, resp)
	}

	// A follower commits up to its own last entry, which may be a stale one beyond what this request has checked.
	req.LeaderCommitIndex = min(req.LeaderCommitIndex, req.PrevLogEntry+uint64(len(req.Entries)))
	err := t.retryWhileLeading(req.Term, id, func() error {
		return t.NetworkTransport.AppendEntries(id, route, req, resp)
	})
	if err == nil && resp.Success && len(req.Entries) > 0 {
		t.noteAcknowledged(req.Term, raftconf.ID(id), req.Entries[len(req.Entries)-1].Index)
	}
	return err
}

func (t *Transport) noteAcknowledged(term uint64, follower raftconf.ID, index uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if term > t.ackTerm {
		t.ackTerm = term
		t.acknowledged = map[raftconf.ID]uint64{}
	}
	if term == t.ackTerm {
		t.acknowledged[follower] = max(t.acknowledged[follower], index)
	}
}

// Acknowledged returns the last entry that each follower has stored from this node in a term.
func (t *Transport) Acknowledged(term uint64) map[raftconf.ID]uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if term != t.ackTerm {
		return nil
	}
	return maps.Clone(t.acknowledged)
}

// retryWhileLeading calls try until it succeeds, or this node no longer replicates to the follower. If Raft saw each
// failure, it would back off for up to ten seconds, and leave a follower that has returned without entries for that
// long.
func (t *Transport) retryWhileLeading(term uint64, id raft.ServerID, try func() error) error {
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(redialPause):
		case <-t.network.life.Done():
			return err
		}
		if !t.Replicating(term, raftconf.ID(id)) {
			return err
		}
	}
}

// InstallSnapshot streams a checkpoint, once the follower answers.
func (t *Transport) InstallSnapshot(
	id raft.ServerID, route raft.ServerAddress,
	req *raft.InstallSnapshotRequest, resp *raft.InstallSnapshotResponse, data io.Reader,
) error {
	heartbeat := raft.AppendEntriesRequest{RPCHeader: req.RPCHeader, Term: req.Term}
	err := t.retryWhileLeading(req.Term, id, func() error {
		return t.AppendEntries(id, route, &heartbeat, new(raft.AppendEntriesResponse))
	})
	if err != nil {
		return err
	}
	return t.NetworkTransport.InstallSnapshot(id, route, req, resp, data)
}

// retryStaleConns repeats a call that may have failed on a pooled connection to a node that has restarted since. A vote
// that was lost that way would cost a whole round of election.
func retryStaleConns(call func() error) (err error) {
	for range pooledConns + 1 {
		err = call()
		if err == nil || errors.Is(err, ErrUnreached) {
			break
		}
	}
	return err
}

// RequestVote asks for a vote.
func (t *Transport) RequestVote(
	id raft.ServerID, route raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse,
) error {
	return retryStaleConns(func() error { return t.NetworkTransport.RequestVote(id, route, req, resp) })
}

// RequestPreVote asks whether a vote would be given.
func (t *Transport) RequestPreVote(
	id raft.ServerID, route raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse,
) error {
	return retryStaleConns(func() error { return t.NetworkTransport.RequestPreVote(id, route, req, resp) })
}
