package client_test

import (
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
