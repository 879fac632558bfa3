package main

import (
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/history"
)

func TestEachChangeToARowIsOneLine(t *testing.T) {
	var out strings.Builder
	lines := newTable(&out)
	one := []byte(`{"n":"1"}`)
	printTx(lines, history.Transaction{Changes: []history.Change{
		{Op: "put_row", Table: "t", Key: "k", Value: one},
		{Op: "put_row", Table: "t", Key: "k", Owner: "ann", Value: []byte(`{"n":"2"}`), Old: &history.Row{Value: one}},
		{Op: "delete_row", Table: "t", Key: "k", Owner: "ann", Old: &history.Row{Owner: "ann", Value: one}},
		{Op: "put_row", Table: "t", Key: "k\" of bob\nseq 9\t\x1b[2K", Value: []byte("{\"s\":\"\u2028\u202e\"}")},
	}})
	if err := lines.Flush(); err != nil {
		t.Fatal(err)
	}
	const want = `  put_row t "k" {"n":"1"}
  put_row t "k" of ann {"n":"2"}, was of no account {"n":"1"}
  delete_row t "k" of ann, was {"n":"1"}
  put_row t "k\" of bob\nseq 9\t\x1b[2K" {"s":"\u2028\u202e"}
`
	if _, got, _ := strings.Cut(out.String(), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestChangesOfAHoldAreReadable(t *testing.T) {
	expiry := history.Time{Time: time.Date(2027, 1, 5, 14, 30, 0, 0, time.UTC)}
	for want, c := range map[string]history.Change{
		`hold "bid 7" of ann/bag until 2027-01-05T14:30:00.000000Z`: {
			Op: "hold", From: "ann/bag", Holder: "ann/hold/bid 7", Hold: "bid 7", Onto: 4, ExpiresAt: expiry,
		},
		`expire "x" of ann`: {Op: "expire", From: "ann", Holder: "ann/hold/x", Hold: "x"},
		"transfer 5 gold from ann/hold/x to bob": {
			Op: "transfer", From: "ann/hold/x", To: "bob", Currency: "gold", Amount: 5,
		},
	} {
		if got := describeChange(c); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
