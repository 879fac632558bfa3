package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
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
			req.FromJournal = from == "journal"
			if cmd.Flags().Changed("until-seq") {
				req.UntilSeq = &untilSeq
			}
			return checkRecoverFlags(from, req)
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
			err := a.recover(out, req, func(r recovery.Report) string { return a.recoverConclusion(r, req.Into) })
			if err != nil {
				return err
			}
			return a.refillVault(req)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&from, "from", "", "where replay begins: `checkpoint`, journal for the timeline's start, or backup")
	f.StringVar(&req.Backup, "backup", "", "the backup's `file`")
	f.StringVar(&req.Archive, "archive", "",
		"the server's --archive `directory`: its journal goes on from a backup, and it has hibernated accounts")
	f.StringVar(&req.Checkpoint, "checkpoint", "", "begin with the checkpoint of this `id`")
	f.BoolVar(&req.DryRun, "dry-run", false, "report, and change nothing")
	f.Uint64Var(&untilSeq, "until-seq", 0, "leave out the transactions after this `seq`")
	f.Var(timeFlag{&req.UntilTime}, "until-time",
		"leave out the transactions after this `time`, as in 2027-01-05T14:30:00Z")
	f.StringVar(&req.Into, "into", "", "write the world to this new `directory`, on a new timeline")
	f.BoolVar(&req.HoldTimers, "hold-timers", false,
		"with --into, run no timer or deploy step and expire no hold until the lists are submitted and you run: "+
			"worldctl command on "+world.AllTimers)
	a.intoFlags(cmd, &req)
	return cmd
}

// recoverConclusion tells the operator how to start the recovered world.
func (a *app) recoverConclusion(r recovery.Report, into string) string {
	conclusion := "Recovered. Start the server with: worldd serve --data " + cmp.Or(into, a.data)
	if r.Node != "" && into == "" {
		conclusion = "Recovered. Start node " + r.Node + " with its usual flags."
	}
	if r.Unconfirmed > 0 {
		return "The unconfirmed events were not replayed: only the cluster knows whether they were committed.\n" +
			conclusion
	}
	return conclusion
}

// intoFlags adds the flags that say where a new directory gets its hibernated accounts from.
func (a *app) intoFlags(cmd *cobra.Command, req *recovery.Request) {
	a.postgresFlag(cmd)
	cmd.Flags().BoolVar(&req.AllowMissingBlobs, "allow-missing-blobs", false,
		"with --into, go on without the hibernated accounts that neither Postgres, the archive nor the journal can give")
}

// recover runs a recovery and prints its report. Unless this is a dry run, the report ends with the conclusion and
// with the steps that remain.
func (a *app) recover(out io.Writer, req recovery.Request, conclusion func(recovery.Report) string) error {
	bar := newProgress()
	report, err := recovery.Recover(a.offlineOptions(bar), req)
	bar.finish()
	if err != nil {
		return err
	}

	var warning string
	if report.EndsEarly {
		warning = "The archive ends before that time. If the server is still running, stop it, " +
			"which completes the archive, and restore again.\n"
	}
	if req.DryRun {
		err = a.printReport(out, report, warning+"This was a dry run: nothing has changed.")
		if len(report.Damage) > 0 {
			err = cmp.Or(err, cli.ErrReported)
		}
		return err
	}
	return a.printReport(out, report, warning+conclusion(report)+restoreAdvice(report, req.Into))
}

// checkRecoverFlags returns a usage error for flags that do not go together.
func checkRecoverFlags(from string, req recovery.Request) error {
	hasUntil := req.UntilSeq != nil || !req.UntilTime.IsZero()
	changesSource := req.Into == "" && !req.DryRun
	switch {
	case from != "checkpoint" && from != "journal" && from != "backup":
		return errors.New("give --from checkpoint (the usual way), --from journal or --from backup")
	case from != "backup" && req.Backup != "":
		return errors.New("--backup goes with --from backup")
	case from == "backup" && (req.Backup == "" || changesSource):
		return errors.New("--from backup needs --backup PATH, and --into NEW or --dry-run")
	case from == "backup" && req.Archive == "" && hasUntil:
		return errors.New("a backup is of one moment: to reach a later one, give --archive")
	case from != "checkpoint" && req.Checkpoint != "":
		return errors.New("--checkpoint goes with --from checkpoint")
	case req.HoldTimers && req.Into == "":
		return errors.New("--hold-timers goes with --into NEW")
	case req.UntilSeq != nil && !req.UntilTime.IsZero():
		return errors.New("give --until-seq or --until-time, and not both")
	case hasUntil && changesSource:
		return errors.New("a recovery to the past needs --into NEW, so that the later history is not lost")
	}
	return nil
}
