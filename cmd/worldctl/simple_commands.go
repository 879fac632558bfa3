package main

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// post posts a request whose reply has nothing for a person to read, and prints the message done instead.
func (a *app) post(ctx context.Context, out io.Writer, path string, request any, done string) error {
	body, _ := json.Marshal(request) // strings cannot fail
	reply, err := a.call(ctx, "POST", path, body)
	if err != nil {
		return err
	}
	return printReply(a, out, reply, func(t *table, _ struct{}) { t.row(done) })
}

// namedCommand returns a command that posts its argument to path as the field "name".
func (a *app) namedCommand(verb, short, path, done string) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " NAME",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			return a.post(ctx, out, path, map[string]string{"name": args[0]}, args[0]+done)
		}),
	}
}

// listCommand returns a "list" command that prints the reply from path.
func listCommand[T any](a *app, short, path string, text func(*table, T)) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: short,
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			reply, err := a.call(ctx, "GET", path, nil)
			if err != nil {
				return err
			}
			return printReply(a, out, reply, text)
		}),
	}
}
