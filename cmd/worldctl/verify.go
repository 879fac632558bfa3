package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check every checksum, conservation, single ownership and the vault (offline)",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(_ context.Context, out io.Writer, _ []string) error {
			bar := newProgress()
			report, err := recovery.Verify(a.offlineOptions(bar))
			bar.finish()
			if err != nil {
				return err
			}
			conclusion, sound := a.verifyConclusion(report)
			if err := a.printReport(out, report, conclusion); err != nil || sound {
				return err
			}
			return cli.ErrReported
		}),
	}
	a.postgresFlag(cmd)
	archiveFlag(cmd)
	return cmd
}

// verifyConclusion sums up a report for the operator, and reports whether everything was checked and found sound.
func (a *app) verifyConclusion(r recovery.Report) (conclusion string, sound bool) {
	isBlobDamage := func(damage string) bool { return strings.HasPrefix(damage, world.ErrBlobDamaged.Error()) }
	switch {
	case slices.ContainsFunc(r.Damage, isBlobDamage):
		return "Damage found. The accounts that are named are not in the stores that were given; the others are whole.", false
	case len(r.Damage) > 0:
		return "Damage found. To see what can be recovered: " +
			"worldctl recover --from checkpoint --dry-run --data " + a.data, false
	case len(r.Repairable) > 0:
		return "Damage found, and nothing is lost: each damaged file has an intact twin. " +
			"The server repairs them when it runs.", false
	case r.Unchecked > 0 && a.db == nil && a.archive == "":
		return "No damage found in the directory, but the hibernated accounts in Postgres were not checked: " +
			"give --postgres or --archive.", false
	case r.Unchecked > 0:
		return "No damage found, but too much follows the last checkpoint to check hibernated accounts: " +
			"run worldctl recover --from checkpoint first.", false
	}
	return "No damage found.", true
}
