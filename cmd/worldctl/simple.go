package main

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// post makes one call, whose reply has nothing for a person to read.
func (a *app) post(ctx context.Context, out io.Writer, path string, request any, done string) error {
	body, _ := json.Marshal(request) // it has only text
	reply, err := a.ask(ctx, "POST", path, body)
	if err != nil {
		return err
	}
	return show(a, out, reply, func(t *table, _ struct{}) { t.row(done) })
}

// namedCommand makes a command that posts its argument as "name".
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

// listCommand makes a command that shows a route's reply.
func listCommand[T any](a *app, short, path string, text func(*table, T)) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: short,
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			reply, err := a.ask(ctx, "GET", path, nil)
			if err != nil {
				return err
			}
			return show(a, out, reply, text)
		}),
	}
}
