package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/recovery"
)

func (a *app) printReport(out io.Writer, r recovery.Report, verdict string) error {
	return a.print(out, r, func(t *table) {
		printRecovery(t, r)
		for line := range strings.SplitSeq(verdict, "\n") {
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
		t.row("supply", amounts(r.Supply))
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
}

func leftOutAdvice(l *recovery.LeftOut, dir string) (advice string) {
	if l == nil {
		return ""
	}
	advice = "\nWhat was left out is known up to " + l.LastAt + ". Have your services send anything later again."
	if l.Receipts > 0 {
		advice += fmt.Sprintf("\n%d receipts, which are transactions with a once, were left out. Read them, and grant them again:\n  worldctl tx --data %s %s",
			l.Receipts, dir, filepath.Join(dir, recovery.ReceiptsFile))
	}
	if l.Transactions > l.Receipts {
		advice += fmt.Sprintf("\n%d keyed transactions were left out in all. If you want others of them, delete the rest of the lines, and then:\n  worldctl tx --data %s %s",
			l.Transactions, dir, filepath.Join(dir, recovery.LeftOutFile))
	}
	if l.Held > 0 {
		advice += fmt.Sprintf("\n%d more, of which %d are receipts, are held back, since they would overwrite a document or attrs with changes that this world lacks.\n"+
			"Make them again through your services, or correct each line before you submit it: %s", l.Held, l.HeldReceipts, filepath.Join(dir, recovery.HeldFile))
	}
	if l.Reverted > 0 {
		advice += fmt.Sprintf("\nWhat reverts undid of %d transactions is not in those lists, and needs nothing from you: %s", l.Reverted, filepath.Join(dir, recovery.RevertedFile))
	}
	if len(l.Unlisted) > 0 {
		advice += fmt.Sprintf("\nThese were left out too, and are too large to list: %q", l.Unlisted)
	}
	if l.Deletions > 0 {
		advice += fmt.Sprintf("\n%d deletions of accounts were left out. To repeat them, last:\n  worldctl tx --data %s %s", l.Deletions, dir, filepath.Join(dir, recovery.DeletionsFile))
	}
	for _, name := range l.RevokedTokens {
		advice += fmt.Sprintf("\nA revoked token is in force again:\n  worldctl token revoke --data %s %q", dir, name)
	}
	for _, name := range l.DisabledCommands {
		advice += fmt.Sprintf("\nA command that was switched off is on again:\n  worldctl command off --data %s %q", dir, name)
	}
	if len(l.Reverts) > 0 {
		advice += fmt.Sprintf("\nThese reverts were left out, so what they undid from before the point is back. Settle that with worldctl tx: %q", l.Reverts)
	}
	if l.Incomplete != "" {
		advice += "\nMore may have been left out than is listed: " + l.Incomplete
	}
	return advice
}
