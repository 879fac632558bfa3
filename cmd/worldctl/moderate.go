package main

import (
	"context"
	"crypto/rand"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// accountsCommand makes a command that runs some ops on each account that it is given.
func (a *app) accountsCommand(verb, short, done string, ops ...string) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   verb + " ID...",
		Short: short,
		Args:  cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, ids []string) error {
			var steps []map[string]any
			for _, id := range ids {
				// The op leave would pass over a mistyped id.
				if _, err := a.ask(ctx, "GET", "/v1/accounts/"+url.PathEscape(id)+"?container=&docs=", nil); err != nil {
					return err
				}
				for _, op := range ops {
					steps = append(steps, map[string]any{"op": op, "account": id})
				}
			}
			// The role support may use no other keys.
			tx := map[string]any{"key": "support:" + rand.Text(), "reason": reason, "ops": steps}
			return a.post(ctx, out, "/v1/tx", tx, done+": "+strings.Join(ids, ", "))
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", verb, "the `text` that history keeps, for ever")
	return cmd
}

func (a *app) moderationCommands() []*cobra.Command {
	return []*cobra.Command{
		a.accountsCommand("freeze", "Stop accounts from logging in, playing or giving anything away", "Frozen", "freeze", "leave"),
		a.accountsCommand("unfreeze", "Let frozen accounts play again", "Unfrozen", "unfreeze"),
		a.accountsCommand("kick", "End accounts' sessions; they can log in again", "Not in the world", "leave"),
		{
			Use:   "broadcast TEXT",
			Short: "Send a line to every player who is online",
			Args:  cobra.ExactArgs(1),
			RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
				return a.post(ctx, out, "/v1/broadcast", map[string]string{"text": args[0]}, "Sent.")
			}),
		},
		a.commandCommand(),
	}
}

func (a *app) commandCommand() *cobra.Command {
	type commands struct {
		Commands []struct {
			Name    string
			Enabled bool
		}
	}
	cmd := &cobra.Command{Use: "command", Short: "Switch one of the game's commands off, and on again"}
	cmd.AddCommand(
		listCommand(a, "Show the game's commands", "/v1/commands", func(t *table, all commands) {
			for _, c := range all.Commands {
				t.row(c.Name, map[bool]string{true: "on", false: "off"}[c.Enabled])
			}
		}),
		a.namedCommand("off", "Refuse a command, on every node and across restarts", "/v1/commands/disable", " is off."),
		a.namedCommand("on", "Take a command again", "/v1/commands/enable", " is on."))
	return cmd
}
