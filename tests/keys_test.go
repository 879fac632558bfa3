package tests

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days) }

func TestDatedKeysSurviveAKillAndAShorterWindow(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	must(t, s.Start("--world", tablesManifest(t, 1, "")))
	c := connectTo(t, s)
	ops := []client.Op{
		client.CreateAccount{Account: "ann", IfMissing: true},
		client.Mint{To: "ann", Currency: "gold", Amount: 1},
	}
	txs := []client.Tx{
		{Key: "checkpointed", IssuedAt: daysAgo(10), Ops: ops},
		{Key: "journaled", IssuedAt: daysAgo(10), Ops: ops},
		{Key: "undated", Ops: ops},
		{Ops: ops},
	}
	first := c.DoBatch(t.Context(), txs[:1])
	ctlOn(t, s, "checkpoint")
	first = append(first, c.DoBatch(t.Context(), txs[1:])...)
	txs[3].Key = first[3].Key
	if _, isDated := world.KeyDate(txs[3].Key); !isDated {
		t.Fatalf("the client made the key %s", txs[3].Key)
	}

	s.Kill()
	mentions(t, ctlOn(t, s, "verify"), "No damage found")
	must(t, s.Start())
	for i, again := range c.DoBatch(t.Context(), txs) {
		if again.Err != nil || !again.Replayed || again.Seq != first[i].Seq {
			t.Fatalf("%s gave %+v, and at first %+v", txs[i].Key, again, first[i])
		}
	}

	// With a window of two days, the old keys may be forgotten, but none runs again.
	must(t, s.End(syscall.SIGTERM))
	manifest := filepath.Join(t.TempDir(), "world.toml")
	must(t, os.WriteFile(manifest, []byte("name = 'league'\nversion = 2\nkey_days = 2\n[currencies.gold]\n"), 0o600))
	must(t, s.Start("--world", manifest))
	for i, again := range c.DoBatch(t.Context(), txs) {
		isForgotten := !txs[i].IssuedAt.IsZero() && errors.Is(again.Err, client.ErrKeyExpired)
		if !again.Replayed && !isForgotten {
			t.Fatalf("%s gave %+v", txs[i].Key, again)
		}
	}
	_, err := c.Do(t.Context(), client.Tx{Key: "late", IssuedAt: daysAgo(3), Ops: ops})
	if !errors.Is(err, client.ErrKeyExpired) {
		t.Errorf("a key from outside the window gave %v", err)
	}
	if ann, err := c.Account(t.Context(), "ann"); err != nil || ann.Balances["gold"] != 4 {
		t.Errorf("ann has %v: %v", ann.Balances, err)
	}
}

func TestDatedKeysThroughAFollowerAndAHandOver(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, binaries, "a", "b", "c")
	nodes.SetPeers()
	must(t, nodes.Start())
	follower := nodes.followers()[0]
	c := connectTo(t, follower.Server)
	ops := []client.Op{client.CreateAccount{Account: "ann"}}
	outcomes := c.DoBatch(t.Context(), []client.Tx{
		{Key: "k", IssuedAt: daysAgo(31), Ops: ops},
		{Key: "k", IssuedAt: daysAgo(-1), Ops: ops},
		{Key: "k", IssuedAt: daysAgo(29), Ops: ops},
	})
	for i, want := range []error{client.ErrKeyExpired, client.ErrKeyInFuture, nil} {
		if !errors.Is(outcomes[i].Err, want) {
			t.Fatalf("transaction %d gave %v, want %v", i, outcomes[i].Err, want)
		}
	}

	// The next leader remembers the key.
	nodes.ctl(follower, "cluster transfer")
	again, err := c.Do(t.Context(), client.Tx{Key: "k", IssuedAt: daysAgo(29), Ops: ops})
	if err != nil || !again.Replayed {
		t.Errorf("after the hand-over the key gave %+v, %v", again, err)
	}
}
