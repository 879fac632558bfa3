package tests

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
)

// wantRank runs the query "rank" of tests/meadow, and returns the seq that it has read.
func wantRank(t *testing.T, c *client.Client, player string, rank int) uint64 {
	t.Helper()
	result, err := c.RunQuery(t.Context(), client.GameQuery{Name: "rank", As: player})
	if err != nil || string(result.Value) != fmt.Sprint(rank) {
		t.Fatalf("%s has the rank %s, want %d: %v", player, result.Value, rank, err)
	}
	return result.Seq
}

func TestAFollowerRunsQueriesAndTheyWriteNothing(t *testing.T) {
	t.Parallel()
	meadow, err := withServer("lookups", "", "./meadow")
	must(t, err)
	nodes := newCluster(t, meadow, "a", "b", "c")
	nodes.SetPeers()
	must(t, nodes.Start())
	leader := nodes.leader()
	writer := connectTo(t, nodes.Servers()...)
	reader := connectTo(t, nodes.followers()[0].Server)

	// Each new player is the best so far, and the follower must know that as soon as the write is answered.
	const players = 20
	var last client.Receipt
	for i := range players {
		player := fmt.Sprint("p", i)
		last, err = writer.Do(t.Context(), client.Tx{Ops: []client.Op{
			client.CreateAccount{Account: player},
			client.Call{Command: "score", As: player, Args: i},
		}})
		must(t, err)
		if seq := wantRank(t, reader, "p0", i+1); seq < last.Seq {
			t.Fatalf("a query read the seq %d after the write of %d", seq, last.Seq)
		}
	}

	// Each event has a seq. The world is idle, so only an election could take one.
	before := wantRank(t, reader, "p0", players)
	elections := strings.Count(leader.Log(), "the leader has changed")
	for i := range players {
		wantRank(t, reader, fmt.Sprint("p", i), players-i)
	}
	_, err = reader.RunQuery(t.Context(), client.GameQuery{Name: "rank"})
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.GameCode != "unranked" {
		t.Errorf("a query for no player gave %v", err)
	}
	_, err = reader.RunQuery(t.Context(), client.GameQuery{Name: "score", As: "p0", Args: 99})
	if !errors.Is(err, client.ErrUnknownQuery) {
		t.Errorf("a command's name gave %v", err)
	}
	after := wantRank(t, reader, "p0", players)
	if after != before && strings.Count(leader.Log(), "the leader has changed") == elections {
		t.Errorf("the queries moved the seq from %d to %d", before, after)
	}

	ctlOn(t, leader.Server, "hibernate", "p0")
	leader.Kill()
	wantRank(t, reader, "p0", players)
	if status, err := reader.Status(t.Context()); err != nil || status.Accounts.Hibernated != 1 {
		t.Errorf("after a query for a hibernated account, the accounts are %+v: %v", status.Accounts, err)
	}
}
