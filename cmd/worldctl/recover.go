package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/internal/recovery"
)

func (a *app) recoverCommand() *cobra.Command {
	var req recovery.Request
	var from string
	var untilSeq uint64
	cmd := &cobra.Command{
		Use:   "recover --from checkpoint|journal|backup",
		Short: "Rebuild the world from a checkpoint and the journal, or from a backup (offline)",
		Long: "Rebuild the world from the newest intact checkpoint and the journal after it, audit it, and write a\n" +
			"fresh checkpoint. No record of the journal is changed. With --into the source is only read.\n" +
			"From a backup it needs neither the old directory nor Postgres.",
		Example: "  worldctl recover --from checkpoint\n" +
			"  worldctl recover --from checkpoint --until-time 2027-01-05T14:30:00Z --into ./before-the-exploit\n" +
			"  worldctl recover --from backup --backup world.backup --archive /mnt/archive --into ./restored",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if req.FromJournal = from == "journal"; cmd.Flags().Changed("until-seq") {
				req.UntilSeq = &untilSeq
			}
			return checkRecover(from, req)
		},
		RunE: cli.Action(func(_ context.Context, out io.Writer, _ []string) error {
			if req.Backup != "" && req.DryRun {
				trial, err := os.MkdirTemp("", "worldd-trial-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(trial)
				req.Into = trial
			}
			return a.recover(out, req, func(r recovery.Report) string {
				verdict := "Recovered. Start the server with: worldd serve --data " + cmp.Or(req.Into, a.data)
				if r.Node != "" && req.Into == "" {
					verdict = "Recovered. Start node " + r.Node + " with its usual flags."
				}
				if r.Unconfirmed > 0 {
					verdict = "The unconfirmed events were not replayed: only the cluster knows whether they were committed.\n" + verdict
				}
				return verdict + leftOutAdvice(r.LeftOut, req.Into)
			})
		}),
	}
	f := cmd.Flags()
	f.StringVar(&from, "from", "", "where replay begins: `checkpoint`, journal for the timeline's start, or backup")
	f.StringVar(&req.Backup, "backup", "", "the backup's `file`")
	f.StringVar(&req.Archive, "archive", "", "go on from the backup with this `directory`, the server's --archive")
	f.StringVar(&req.Checkpoint, "checkpoint", "", "begin with the checkpoint of this `id`")
	f.BoolVar(&req.DryRun, "dry-run", false, "report, and change nothing")
	f.Uint64Var(&untilSeq, "until-seq", 0, "leave out the transactions after this `seq`")
	f.Var(moment{&req.UntilTime}, "until-time", "leave out the transactions after this `time`, as in 2027-01-05T14:30:00Z")
	f.StringVar(&req.Into, "into", "", "write the world to this new `directory`, on a new timeline")
	a.intoFlags(cmd, &req)
	return cmd
}

// intoFlags adds the flags with which a new directory gets its hibernated accounts.
func (a *app) intoFlags(cmd *cobra.Command, req *recovery.Request) {
	a.postgresFlag(cmd)
	cmd.Flags().BoolVar(&req.AllowMissingBlobs, "allow-missing-blobs", false, "with --into, go on without the hibernated accounts that Postgres cannot give")
}

func (a *app) recover(out io.Writer, req recovery.Request, verdict func(recovery.Report) string) error {
	bar := newProgress()
	report, err := recovery.Recover(a.offline(bar), req)
	if bar.finish(); err != nil {
		return err
	}
	var warning string
	if report.EndsEarly {
		warning = "The archive ends before that time. If the server is still running, stop it, which completes the archive, and restore again.\n"
	}
	if req.DryRun {
		if err = a.printReport(out, report, warning+"This was a dry run: nothing has changed."); len(report.Damage) > 0 {
			err = cmp.Or(err, cli.ErrReported)
		}
		return err
	}
	return a.printReport(out, report, warning+verdict(report))
}

func checkRecover(from string, req recovery.Request) error {
	switch {
	case from != "checkpoint" && from != "journal" && from != "backup":
		return errors.New("give --from checkpoint (the usual way), --from journal or --from backup")
	case from != "backup" && req.Backup+req.Archive != "":
		return errors.New("--backup and --archive go with --from backup")
	case from == "backup" && (req.Backup == "" || req.Into == "" && !req.DryRun):
		return errors.New("--from backup needs --backup PATH, and --into NEW or --dry-run")
	case from == "backup" && req.Archive == "" && (req.UntilSeq != nil || !req.UntilTime.IsZero()):
		return errors.New("a backup is of one moment: to reach a later one, give --archive")
	case from != "checkpoint" && req.Checkpoint != "":
		return errors.New("--checkpoint goes with --from checkpoint")
	case req.UntilSeq != nil && !req.UntilTime.IsZero():
		return errors.New("give --until-seq or --until-time, and not both")
	case (req.UntilSeq != nil || !req.UntilTime.IsZero()) && req.Into == "" && !req.DryRun:
		return errors.New("a recovery to the past needs --into NEW, so that the later history is not lost")
	}
	return nil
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

func (a *app) printReport(out io.Writer, r recovery.Report, verdict string) error {
	if a.json {
		return printJSON(out, r)
	}
	t := newTable(out)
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
	for line := range strings.SplitSeq(verdict, "\n") {
		t.row(line)
	}
	return t.Flush()
}
