package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

// advice is the steps that remain after a restore into dir. Each begins on a new line.
type advice struct {
	strings.Builder
	dir string
}

func (a *advice) say(format string, args ...any) { fmt.Fprintf(a, "\n"+format, args...) }

func (a *advice) submit(list string) {
	a.say("  worldctl tx --data %s %s", a.dir, filepath.Join(a.dir, list))
}

func restoreAdvice(r recovery.Report, dir string) string {
	a := &advice{dir: dir}
	if r.LeftOut != nil {
		a.lists(r.LeftOut)
		a.everything(r.LeftOut)
		a.held(r.LeftOut)
		a.safeguards(r.LeftOut)
	}
	a.timers(r)
	a.tokens(r.SuspendedTokens)
	return a.String()
}

func (a *advice) timers(r recovery.Report) {
	if r.TimersHeld {
		a.say("No timer fires, so no auction ends and no letter expires. When you have submitted the lists:")
		a.say("  worldctl command on --data %s %s", a.dir, world.AllTimers)
	} else if r.LeftOut != nil && r.LeftOut.WithTimers+r.LeftOut.EverythingWithTimers > 0 {
		a.say("The lists set or end timers in %s. An overdue timer fires as soon as the world is served, and the lines that need it are then refused.",
			counted(max(r.LeftOut.WithTimers, r.LeftOut.EverythingWithTimers), "line"))
		a.say("To repeat those lines too, restore again with --hold-timers.")
	}
}

func (a *advice) lists(l *restorelist.Summary) {
	a.say("What was left out is known up to %s. Have your services send anything later again.", l.LastAt)
	if l.Incomplete != "" {
		a.say("More may have been left out than is listed: %s", l.Incomplete)
	}
	if l.Receipts > 0 {
		a.say("The restore left out %s. A receipt is a transaction with a once. Read each, and grant it again:", counted(l.Receipts, "receipt"))
		a.submit(restorelist.ReceiptsFile)
	}
	if l.Transactions > l.Receipts {
		a.say("%s can be repeated in all, receipts included. To have those instead, delete the lines that you do not want, and then:", counted(l.Transactions, "transaction"))
		a.submit(restorelist.LeftOutFile)
	}
	if len(l.Reverts) > 0 {
		a.say("These reverts were left out, so what they undid from before the point is back until you submit their lines: %q", l.Reverts)
	}
	if l.Reverted > 0 {
		a.say("What reverts undid of %s is not among the receipts, and needs nothing from you: %s", counted(l.Reverted, "transaction"), filepath.Join(a.dir, restorelist.RevertedFile))
	}
}

func (a *advice) everything(l *restorelist.Summary) {
	if l.Everything == 0 {
		return
	}
	a.say("%s also changed entities or the ground, which stay as they were at the point. %s has none of that, nor what depends on it.",
		counted(l.Halves, "transaction"), restorelist.LeftOutFile)
	a.say("To give every account what it had at the end, submit this list of %s in place of any above. It can duplicate goods, such as loot that is on the ground again:",
		counted(l.Everything, "line"))
	a.submit(restorelist.EverythingFile)
	if l.NotInEverything > 0 {
		a.say("Even that list lacks %s, so some accounts may differ.", counted(l.NotInEverything, "transaction"))
	}
}

func (a *advice) held(l *restorelist.Summary) {
	if l.Held > 0 {
		a.say("The restore holds back %s, including %s. Each line of %s says why:",
			counted(l.Held, "transaction"), counted(l.HeldReceipts, "receipt"), filepath.Join(a.dir, restorelist.HeldFile))
	}
	for _, line := range l.FirstHeld {
		name := fmt.Sprintf("%q", line.Key)
		if len(line.Onces) > 0 {
			name += fmt.Sprintf(", with the once %q", line.Onces[0])
		}
		a.say("  %s: %s", name, printable(line.Why))
	}
	if more := l.Held - int64(len(l.FirstHeld)); more > 0 {
		a.say("  and %d more", more)
	}
	if len(l.Unlisted) > 0 {
		a.say("These were left out too, and are too large to list: %q", l.Unlisted)
	}
	if len(l.UnlistedOnces) > 0 {
		a.say("They had these onces, which are unused, so their services can send them again: %q", l.UnlistedOnces)
	}
}

func (a *advice) safeguards(l *restorelist.Summary) {
	if l.Freezes > 0 {
		a.say("The restore left out the freezing of %s. To repeat that, after the other lists:", counted(l.Freezes, "account"))
		a.submit(restorelist.FreezesFile)
	}
	if l.Deletions > 0 {
		a.say("The restore left out the deletion of %s. To repeat that, last:", counted(l.Deletions, "account"))
		a.submit(restorelist.DeletionsFile)
	}
	for _, name := range l.RevokedTokens {
		a.say("The token %q was revoked after the point, and stays revoked.", name)
	}
	for _, name := range l.DisabledCommands {
		a.say("A command that was switched off after the point stays off. Once it is safe:")
		a.say("  worldctl command on --data %s %q", a.dir, name)
	}
}

func (a *advice) tokens(suspended []string) {
	if len(suspended) > 0 {
		a.say("The restore has suspended %s. A suspended token gets 401. Confirm each one that you have not revoked:", counted(int64(len(suspended)), "named token"))
	}
	for _, name := range suspended {
		a.say("  worldctl token confirm --data %s %q", a.dir, name)
	}
}
