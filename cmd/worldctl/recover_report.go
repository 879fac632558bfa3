package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/worlddb/worldd/recovery"
)

// printReport prints the report of a recovery, a backup or a verification, followed by a conclusion.
func (a *app) printReport(out io.Writer, r recovery.Report, conclusion string) error {
	return a.print(out, r, func(t *table) {
		printRecovery(t, r)
		for line := range strings.SplitSeq(conclusion, "\n") {
			t.row(line)
		}
	})
}

func printRecovery(t *table, r recovery.Report) {
	if r.Hash != "" {
		t.row("seq", r.Seq)
		t.row("at", r.At)
		t.row("hash", r.Hash)
		t.row("timeline", r.Timeline)
		if r.Term > 0 {
			t.row("term", r.Term)
		}
		if r.Checkpoint != "" || r.Replayed == r.Seq {
			t.row("checkpoint", cmp.Or(r.Checkpoint, "none; from the first event"))
		}
		t.row("replayed", fmt.Sprint(r.Replayed, " events"))
		t.row("accounts", r.Accounts)
		if r.Hibernated > 0 {
			t.row("hibernated", r.Hibernated)
		}
		if r.Unchecked > 0 {
			t.row("unchecked", fmt.Sprint(r.Unchecked, " hibernated accounts"))
		}
		t.row("supply", formatAmounts(r.Supply))
	}
	if r.Unconfirmed > 0 {
		t.row("unconfirmed", fmt.Sprint(r.Unconfirmed, " events"))
	}
	if r.TornBytes > 0 {
		t.row("torn tail", fmt.Sprint(r.TornBytes, " bytes, which had not been acknowledged"))
	}
	if r.Written != "" {
		t.row("wrote", "checkpoint "+r.Written)
	}
	for _, damage := range r.Damage {
		t.row("damage", damage)
	}
	for _, damage := range r.Repairable {
		t.row("repairable", damage)
	}
}
