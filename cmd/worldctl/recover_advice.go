package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

// advice collects the steps that remain after a restore into dir. Each step begins on a new line.
type advice struct {
	strings.Builder
	dir string
}

func (a *advice) addLine(format string, args ...any) { fmt.Fprintf(a, "\n"+format, args...) }

// addSubmitCommand adds the command that submits a restore list.
func (a *advice) addSubmitCommand(list string) {
	a.addLine("  worldctl tx --data %s %s", a.dir, filepath.Join(a.dir, list))
}

// restoreAdvice returns what the operator still has to do after a restore into dir.
func restoreAdvice(r recovery.Report, dir string) string {
	a := &advice{dir: dir}
	if r.LeftOut != nil {
		a.explainLists(r.LeftOut)
		a.explainEverythingList(r.LeftOut)
		a.explainHeldLines(r.LeftOut)
		a.explainSafeguards(r.LeftOut)
	}
	a.explainTimers(r)
	a.explainTokens(r.SuspendedTokens)
	return a.String()
}

func (a *advice) explainTimers(r recovery.Report) {
	if r.TimersHeld {
		a.addLine("No timer fires, so no auction ends, and no letter or hold expires. No deploy step runs. " +
			"When you have submitted the lists:")
		a.addLine("  worldctl command on --data %s %s", a.dir, world.AllTimers)
	} else if r.LeftOut != nil && r.LeftOut.WithTimers+r.LeftOut.EverythingWithTimers > 0 {
		a.addLine("The lists set or end timers, or repeat deploy steps, in %s. "+
			"An overdue timer or step runs as soon as the world is served, and the lines that need it are then refused.",
			countOf(max(r.LeftOut.WithTimers, r.LeftOut.EverythingWithTimers), "line"))
		a.addLine("To repeat those lines too, restore again with --hold-timers.")
	}
}

func (a *advice) explainLists(left *restorelist.Summary) {
	a.addLine("What was left out is known up to %s. Have your services send anything later again.", left.LastAt)
	if left.Incomplete != "" {
		a.addLine("More may have been left out than is listed: %s", left.Incomplete)
	}
	if left.Receipts > 0 {
		a.addLine("The restore left out %s. A receipt is a transaction with a once. Read each, and grant it again:",
			countOf(left.Receipts, "receipt"))
		a.addSubmitCommand(restorelist.ReceiptsFile)
	}
	if left.Transactions > left.Receipts {
		a.addLine("%s can be repeated in all, receipts included. "+
			"To have those instead, delete the lines that you do not want, and then:", countOf(left.Transactions, "transaction"))
		a.addSubmitCommand(restorelist.LeftOutFile)
	}
	if len(left.Reverts) > 0 {
		a.addLine("These reverts were left out, "+
			"so what they undid from before the point is back until you submit their lines: %q", left.Reverts)
	}
	if left.Reverted > 0 {
		a.addLine("What reverts undid of %s is not among the receipts, and needs nothing from you: %s",
			countOf(left.Reverted, "transaction"), filepath.Join(a.dir, restorelist.RevertedFile))
	}
}

func (a *advice) explainEverythingList(left *restorelist.Summary) {
	if left.Everything == 0 {
		return
	}
	a.addLine("%s also changed entities or the ground, which stay as they were at the point. "+
		"%s has none of that, nor what depends on it.",
		countOf(left.WithSceneChanges, "transaction"), restorelist.LeftOutFile)
	a.addLine("To give every account what it had at the end, submit this list of %s in place of any above. "+
		"It can duplicate goods, such as loot that is on the ground again:",
		countOf(left.Everything, "line"))
	a.addSubmitCommand(restorelist.EverythingFile)
	if left.NotInEverything > 0 {
		a.addLine("Even that list lacks %s, so some accounts may differ.", countOf(left.NotInEverything, "transaction"))
	}
}

func (a *advice) explainHeldLines(left *restorelist.Summary) {
	if left.Held > 0 {
		a.addLine("The restore holds back %s, including %s. Each line of %s says why:",
			countOf(left.Held, "transaction"), countOf(left.HeldReceipts, "receipt"), filepath.Join(a.dir, restorelist.HeldFile))
	}
	for _, line := range left.FirstHeld {
		name := fmt.Sprintf("%q", line.Key)
		if len(line.Onces) > 0 {
			name += fmt.Sprintf(", with the once %q", line.Onces[0])
		}
		a.addLine("  %s: %s", name, printable(line.Why))
	}
	if more := left.Held - int64(len(left.FirstHeld)); more > 0 {
		a.addLine("  and %d more", more)
	}
	if len(left.Unlisted) > 0 {
		a.addLine("These were left out too, and are too large to list: %q", left.Unlisted)
	}
	if len(left.UnlistedOnces) > 0 {
		a.addLine("They had these onces, which are unused, so their services can send them again: %q", left.UnlistedOnces)
	}
}

func (a *advice) explainSafeguards(left *restorelist.Summary) {
	if left.Freezes > 0 {
		a.addLine("The restore left out the freezing of %s. To repeat that, after the other lists:",
			countOf(left.Freezes, "account"))
		a.addSubmitCommand(restorelist.FreezesFile)
	}
	if left.Deletions > 0 {
		a.addLine("The restore left out the deletion of %s. To repeat that, last:", countOf(left.Deletions, "account"))
		a.addSubmitCommand(restorelist.DeletionsFile)
	}
	for _, name := range left.RevokedTokens {
		a.addLine("The token %q was revoked after the point, and stays revoked.", name)
	}
	for _, name := range left.DisabledCommands {
		a.addLine("A command that was switched off after the point stays off. Once it is safe:")
		a.addLine("  worldctl command on --data %s %q", a.dir, name)
	}
}

func (a *advice) explainTokens(suspended []string) {
	if len(suspended) > 0 {
		a.addLine("The restore has suspended %s. A suspended token gets 401. Confirm each one that you have not revoked:",
			countOf(int64(len(suspended)), "named token"))
	}
	for _, name := range suspended {
		a.addLine("  worldctl token confirm --data %s %q", a.dir, name)
	}
}
