package cluster

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/replay/raftconf"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type end struct {
	*Network
	raftconf.Member
	transport *Transport
}

func newEnd(t *testing.T, secret string, self Hello, admit func(Hello) error) *end {
	key, err := ParseKey([]byte(strings.Repeat(secret, 32)))
	must(t, err)
	caller, err := NewCaller(key, self.ID.Name(), func() Hello { return self })
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	e := &end{
		Network: NewNetwork(caller, listener, admit, slog.New(slog.DiscardHandler)),
		Member:  raftconf.Member{ID: self.ID, Address: listener.Addr().String()},
	}
	e.transport = e.Transport(self.ID, hclog.NewNullLogger())
	e.transport.Stalled = func() bool { return false }
	e.transport.Replicating = func(uint64, raftconf.ID) bool { return true }
	e.Start()
	t.Cleanup(func() {
		_ = e.transport.Close()
		e.Close()
	})
	return e
}

func anyone(Hello) error { return nil }

func TestOnlyTheRightKeyWorldAndNodeConnect(t *testing.T) {
	b := newEnd(t, "k", Hello{ID: "b.1", Timeline: "t1", World: "demo"}, anyone)
	for want, c := range map[string]struct {
		secret string
		self   Hello
		to     raftconf.ID
	}{
		"another cluster key":  {"x", Hello{ID: "a.1"}, "b.1"},
		"another world":        {"k", Hello{ID: "a.1", Timeline: "t2"}, "b.1"},
		`has the world "moon"`: {"k", Hello{ID: "a.1", World: "moon"}, "b.1"},
		"new data directory":   {"k", Hello{ID: "a.1"}, "b.0"},
	} {
		if _, err := newEnd(
			t,
			c.secret,
			c.self,
			anyone,
		).dial(raftconf.Member{ID: c.to, Address: b.Address}, forRaft); !errors.Is(err, ErrUnreached) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	// A caller that does not check the node is still checked by it.
	foreign := newEnd(t, "x", Hello{ID: "a.1"}, anyone).tls.Certificates
	for _, certificates := range [][]tls.Certificate{nil, foreign} {
		careless := &Caller{
			&tls.Config{InsecureSkipVerify: true, Certificates: certificates},
			func() Hello { return Hello{ID: "a.1"} },
		}
		if answer := careless.Probe(t.Context(), b.Address, ForProbe); answer.Err == nil {
			t.Errorf("a caller without the key was told %+v", answer.Hello)
		}
	}
}

// exchange sends a request, and returns it as it reaches Raft's main loop.
func exchange(t *testing.T, from, to *end, req raft.AppendEntriesRequest) *raft.AppendEntriesRequest {
	req.Term = 1
	req.Addr = []byte(from.ID)
	done := make(chan error, 1)
	go func() {
		done <- from.transport.AppendEntries(raft.ServerID(to.ID), to.Route(), &req, new(raft.AppendEntriesResponse))
	}()
	select {
	case rpc := <-to.transport.Consumer():
		rpc.Respond(&raft.AppendEntriesResponse{}, nil)
		must(t, <-done)
		return rpc.Command.(*raft.AppendEntriesRequest)
	case err := <-done:
		t.Fatalf("the request did not reach the main loop: %v", err)
		return nil
	}
}

func TestTransportClosesRaftsTraps(t *testing.T) {
	var refusals atomic.Int32
	a := newEnd(t, "k", Hello{ID: "a.1"}, anyone)
	b := newEnd(t, "k", Hello{ID: "b.1"}, func(Hello) error {
		if refusals.Add(1) <= 3 {
			return errors.New("still down")
		}
		return nil
	})
	// Raft hears of none of the failures, and so does not back off.
	if got := exchange(
		t,
		a,
		b,
		raft.AppendEntriesRequest{PrevLogEntry: 4, Entries: []*raft.Log{{Index: 5}}, LeaderCommitIndex: 9},
	); got.LeaderCommitIndex != 5 {
		t.Errorf("a request that ends at 5 commits %d", got.LeaderCommitIndex)
	}
	b.transport.SetHeartbeatHandler(func(rpc raft.RPC) { rpc.Respond(&raft.AppendEntriesResponse{}, nil) })
	exchange(t, a, b, raft.AppendEntriesRequest{})

	b.DropIncoming()
	go func() {
		rpc := <-b.transport.Consumer()
		rpc.Respond(&raft.RequestPreVoteResponse{}, nil)
	}()
	var preVoter raft.WithPreVote = a.transport
	if err := preVoter.RequestPreVote(
		"b.1",
		b.Route(),
		&raft.RequestPreVoteRequest{},
		&raft.RequestPreVoteResponse{},
	); err != nil {
		t.Errorf("a dead pooled connection cost a vote: %v", err)
	}
}

func TestKeyFileMayBeSavedAnyWay(t *testing.T) {
	secret := strings.Repeat("s", 32)
	for _, content := range []string{secret, secret + "\n", "\uFEFF" + secret + "\r\n"} {
		key, err := ParseKey([]byte(content))
		must(t, err)
		golden.Check(t, "token.golden", []byte(key.AdminToken()))
	}
	if _, err := ParseKey(append(bytes.Repeat([]byte{0xfe}, 31), '\n')); err != nil {
		t.Errorf("32 random bytes that end like a newline: %v", err)
	}
	if _, err := ParseKey([]byte(secret[1:] + "\n")); err == nil {
		t.Error("a short key was accepted")
	}
}

func FuzzHello(f *testing.F) {
	var sample bytes.Buffer
	must(f, writeHello(&sample, Hello{ID: "a.1", Members: raftconf.Members{raftconf.Standalone}}))
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if h, err := readHello(bytes.NewReader(data)); err == nil && h.CheckSameWorld(h) != nil {
			t.Fatal("a node is foreign to itself")
		}
	})
}
