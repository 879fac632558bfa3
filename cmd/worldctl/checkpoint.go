package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// checkpoint describes a checkpoint in the server's replies.
type checkpoint struct{ Checkpoint, Seq, Hash string }

func (a *app) checkpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Have the running server write a checkpoint, and wait for it",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			bar := newProgress()
			bar.update("writing a checkpoint", 0, 0)
			reply, err := s.withoutTimeout().call(ctx, "POST", "/v1/checkpoint", nil)
			bar.finish()
			if err != nil {
				return err
			}
			return printReply(a, out, reply, func(t *table, c checkpoint) {
				t.row("checkpoint", c.Checkpoint)
				t.row("seq", c.Seq)
				t.row("hash", c.Hash)
			})
		}),
	}
}
