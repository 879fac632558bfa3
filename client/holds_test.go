package client_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
)

func TestHoldOpsEncode(t *testing.T) {
	for want, op := range map[string]client.Op{
		`{"op":"hold","hold":"bid","from":"a","currency":"gold","amount":5,"expires_in":60}`: client.Hold{
			Hold: "bid", From: "a", Currency: "gold", Amount: 5, ExpiresIn: time.Minute,
		},
		`{"op":"hold","hold":"lot","from":"a/bag","item":"$0","quantity":2,"expires_in":2}`: client.Hold{
			Hold: "lot", From: "a/bag", Item: client.ItemOf(0), Quantity: new(int64(2)), ExpiresIn: time.Second + 1,
		},
		`{"op":"capture","hold":"bid","from":"a","to":"b"}`: client.Capture{Hold: "bid", From: "a", To: "b"},
		`{"op":"capture","hold":"bid","from":"a","to":"b","amount":0}`: client.Capture{
			Hold: "bid", From: "a", To: "b", Amount: new(int64),
		},
		`{"op":"release","hold":"bid","from":"a"}`: client.Release{Hold: "bid", From: "a"},
	} {
		got, err := client.MarshalOp(op)
		if err != nil || string(got) != want {
			t.Errorf("got %s, want %s: %v", got, want, err)
		}
	}
}

func TestHoldsAreListedAndAreInTheFeed(t *testing.T) {
	r := newRig(t, client.Config{})
	began := r.do(client.Mint{To: "a", Currency: "gold", Amount: 10})
	held := r.do(
		client.CreateItem{To: "a", Kind: "potion", Quantity: new(int64(5))},
		client.Hold{Hold: "lot", From: "a", Item: client.ItemOf(0), Quantity: new(int64(2)), ExpiresIn: time.Hour},
		client.Hold{Hold: "bid", From: "a", Currency: "gold", Amount: 7, ExpiresIn: time.Hour},
	)
	var holds []client.LiveHold
	for hold, err := range r.Holds(t.Context(), "a") {
		must(t, err)
		holds = append(holds, hold)
	}
	if len(holds) != 2 || holds[0].Balances["gold"] != 7 || holds[1].Items[0].ID != held.Results[1].Item {
		t.Fatalf("the holds are %+v", holds)
	}

	ended := r.do(
		client.Capture{Hold: "bid", From: "a", To: "b", Amount: new(int64(4))},
		client.Release{Hold: "lot", From: "a"},
	)
	if ended.Results[0].Amount != 4 || ended.Results[1].Items[0].Quantity != 2 {
		t.Errorf("the results are %+v", ended.Results)
	}
	r.wantGold(6)
	_, err := r.Do(t.Context(), client.Tx{Ops: []client.Op{client.Release{Hold: "bid", From: "a"}}})
	if !errors.Is(err, client.ErrUnknownHold) {
		t.Errorf("releasing a captured hold gave %v", err)
	}

	var ops []string
	for event, err := range r.Events(t.Context(), client.Cursor{After: began.Seq}) {
		must(t, err)
		for _, change := range event.Changes {
			if change.Hold == "bid" || change.Currency != "" {
				ops = append(ops, change.Op)
			}
			if change.Op == "hold" && change.Hold == "bid" && !change.ExpiresAt.Equal(holds[0].ExpiresAt) {
				t.Errorf("the feed has %+v, and the list %+v", change, holds[0])
			}
		}
	}
	if !slices.Equal(ops, []string{"hold", "transfer", "transfer", "transfer", "capture"}) {
		t.Errorf("the feed has %v", ops)
	}
}
