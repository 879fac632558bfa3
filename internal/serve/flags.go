// Package serve is the command line of a worldd binary, and the life of its process.
package serve

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/internal/datadir"
	"github.com/worlddb/worldd/internal/node"
)

type options struct {
	data, world, http string
	checkpoints       node.CheckpointPolicy
	historyAge        cli.Duration
	historySize       cli.Size
	logLevel          slog.Level
	logJSON           bool
	starter           []byte
}

// Command returns the worldd command for a game whose new worlds get the starter manifest.
func Command(starter []byte) *cobra.Command {
	o := options{starter: starter, checkpoints: node.DefaultCheckpoints, historyAge: cli.Duration(90 * 24 * time.Hour), historySize: 16 << 30}
	serve := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: "Run the server. Every flag has an environment variable: --data is WORLDD_DATA, and so on.\n" +
			"WORLDD_ADMIN_TOKEN replaces the token that the server would make.",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cli.FromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return o.check()
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			ctx, stop := cli.UntilSignal(ctx)
			defer stop()
			return o.run(ctx, out)
		}),
	}
	f := serve.Flags()
	f.StringVar(&o.data, "data", datadir.Default, "the data `directory`")
	f.StringVar(&o.world, "world", "", "the manifest `file` (default: the stored catalog; for a new world, the starter one)")
	f.StringVar(&o.http, "http", datadir.DefaultHTTP, "the `address` of the API")
	f.Uint64Var(&o.checkpoints.Events, "checkpoint-events", o.checkpoints.Events, "write a checkpoint after this `number` of events")
	f.Var((*cli.Duration)(&o.checkpoints.Interval), "checkpoint-interval", "write a checkpoint after this long, if anything has happened")
	f.IntVar(&o.checkpoints.Keep, "checkpoint-keep", o.checkpoints.Keep, "the `number` of checkpoints to keep")
	f.Var(&o.historyAge, "history-age", "prune history older than this; 0 for no limit")
	f.Var(&o.historySize, "history-size", "prune history beyond this size; 0 for no limit")
	f.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the `level` of the log: debug, info, warn or error")
	f.BoolVar(&o.logJSON, "log-json", false, "log in JSON")
	root := &cobra.Command{Use: "worldd", Short: "worldd is a persistence-first world database"}
	root.AddCommand(serve)
	return root
}

func (o *options) check() error {
	switch {
	case o.data == "":
		return errors.New("--data is empty")
	case o.checkpoints.Events == 0 || o.checkpoints.Interval == 0 || o.checkpoints.Keep < 1:
		return errors.New("--checkpoint-events, --checkpoint-interval and --checkpoint-keep must be above 0")
	}
	return nil
}

func (o *options) logger() *slog.Logger {
	level := &slog.HandlerOptions{Level: o.logLevel}
	if o.logJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, level))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, level))
}
