package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/recovery"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check every checksum, conservation and single ownership (offline)",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(_ context.Context, out io.Writer, _ []string) error {
			bar := newProgress()
			report, err := recovery.Verify(recovery.Options{Dir: a.data, Progress: bar.update})
			if bar.finish(); err != nil {
				return err
			}
			if len(report.Damage) == 0 {
				return a.printReport(out, report, "No damage found.")
			}
			next := "Damage found. To see what can be recovered: worldctl recover --from checkpoint --dry-run --data " + a.data
			return cmp.Or(a.printReport(out, report, next), cli.ErrReported)
		}),
	}
}
