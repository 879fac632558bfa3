package tests

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

const auctionGoods = "[items.potion]\nstack = 20\n"

// bidder is the account ann, which begins with 100 gold and 10 potions, as one client sees it.
type bidder struct {
	*client.Client
	t *testing.T
}

func newBidder(t *testing.T, servers ...*harness.Server) bidder {
	b := bidder{connectTo(t, servers...), t}
	b.do(
		client.CreateAccount{Account: "ann"},
		client.CreateAccount{Account: "seller"},
		client.Mint{To: "ann", Currency: "gold", Amount: 100},
		client.CreateItem{To: "ann", Kind: "potion", Quantity: new(int64(10))},
	)
	return b
}

func (b bidder) do(ops ...client.Op) {
	b.t.Helper()
	_, err := b.Do(b.t.Context(), client.Tx{Ops: ops})
	must(b.t, err)
}

func bidOf(name string, amount int64, expiresIn time.Duration) client.Op {
	return client.Hold{Hold: name, From: "ann", Currency: "gold", Amount: amount, ExpiresIn: expiresIn}
}

func (b bidder) holdNames() (names []string) {
	for hold, err := range b.Holds(b.t.Context(), "ann") {
		must(b.t, err)
		names = append(names, hold.Hold)
	}
	return names
}

// awaitHolds waits until ann has exactly these holds, and then checks the gold that she can spend.
func (b bidder) awaitHolds(gold int64, names ...string) {
	b.t.Helper()
	must(b.t, harness.Await("the holds", func() bool { return slices.Equal(b.holdNames(), names) }))
	ann, err := b.Account(b.t.Context(), "ann")
	must(b.t, err)
	status, err := b.Status(b.t.Context())
	must(b.t, err)
	if ann.Balances["gold"] != gold || status.Supply["gold"] != 100 {
		b.t.Fatalf("ann has %v of %v, want %d gold", ann.Balances, status.Supply, gold)
	}
}

// wantExpired checks which holds the feed shows as expired, and that none of them can be captured.
func (b bidder) wantExpired(names ...string) {
	b.t.Helper()
	var expired []string
	for event, err := range b.Events(b.t.Context(), client.Cursor{}) {
		must(b.t, err)
		if last := event.Changes[len(event.Changes)-1]; last.Op == "expire" && event.Reason == "hold" {
			expired = append(expired, last.Hold)
		}
	}
	if !slices.Equal(expired, names) {
		b.t.Fatalf("the feed has the expiry of %v, want %v", expired, names)
	}
	for _, name := range names {
		_, err := b.Do(b.t.Context(), client.Tx{Ops: []client.Op{client.Capture{Hold: name, From: "ann", To: "seller"}}})
		if !errors.Is(err, client.ErrUnknownHold) {
			b.t.Fatalf("capturing %s gave %v", name, err)
		}
	}
}

func TestHoldsSurviveAKillAndExpireAfterIt(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data", "--world", tablesManifest(t, 1, auctionGoods))
	must(t, s.Start())
	b := newBidder(t, s)
	b.do(bidOf("checkpointed", 50, time.Hour))
	ctlOn(t, s, "checkpoint")
	b.do(
		client.Hold{Hold: "journaled", From: "ann", Kind: "potion", Quantity: new(int64(4)), ExpiresIn: time.Hour},
		bidOf("brief", 30, time.Second),
	)
	s.Kill()
	must(t, s.Start())
	b.awaitHolds(50, "checkpointed", "journaled")

	b.do(
		client.Capture{Hold: "checkpointed", From: "ann", To: "seller", Amount: new(int64(20))},
		client.Release{Hold: "journaled", From: "ann"},
	)
	s.Kill()
	mentions(t, ctlOn(t, s, "verify"), "No damage found")
	must(t, s.Start())
	b.awaitHolds(80)
	b.wantExpired("brief")
	ann, err := b.Account(t.Context(), "ann")
	if err != nil || len(ann.Items) != 1 || ann.Items[0].Quantity != 10 || len(ann.Containers) != 0 {
		t.Errorf("the potions should be one stack again, and ann is %+v: %v", ann, err)
	}
}

func TestAHibernatedAccountsHoldsExpireAndCanBeCaptured(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data", "--world", tablesManifest(t, 1, auctionGoods))
	must(t, s.Start())
	b := newBidder(t, s)
	b.do(bidOf("long", 50, time.Hour), bidOf("brief", 30, 2*time.Second))
	ctlOn(t, s, "hibernate", "ann")
	ctlOn(t, s, "checkpoint")
	s.Kill()
	must(t, s.Start())
	b.awaitHolds(50, "long")
	b.wantExpired("brief")

	ctlOn(t, s, "hibernate", "ann")
	b.awaitHolds(50, "long")
	if status, err := b.Status(t.Context()); err != nil || status.Accounts.Hibernated != 1 {
		t.Fatalf("after its holds were listed, the accounts are %+v: %v", status.Accounts, err)
	}
	b.do(client.Capture{Hold: "long", From: "ann", To: "seller", Amount: new(int64(45))})
	b.awaitHolds(55)
}

func TestANewLeaderExpiresHolds(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, binaries, "a", "b", "c")
	nodes.SetPeers("--world", tablesManifest(t, 1, auctionGoods))
	must(t, nodes.Start())
	b := newBidder(t, nodes.Servers()...)
	leader := nodes.leader()
	b.do(bidOf("long", 50, time.Hour), bidOf("brief", 30, time.Second))
	leader.Kill()
	b.awaitHolds(50, "long")
	b.do(client.Capture{Hold: "long", From: "ann", To: "seller"})

	must(t, leader.Start())
	returned := bidder{connectTo(t, leader.Server), t}
	returned.awaitHolds(50)
	returned.wantExpired("brief")
	must(t, nodes.AwaitAgreement())
}
