package main

import (
	"context"
	"crypto/rand"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// accountsCommand returns a command that runs ops on each account that it is given, in one transaction.
func (a *app) accountsCommand(verb, short, done string, ops ...string) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   verb + " ID...",
		Short: short,
		Args:  cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, ids []string) error {
			var txOps []map[string]any
			for _, id := range ids {
				// Check that the account exists, since the op "leave" would ignore a mistyped id.
				path := "/v1/accounts/" + url.PathEscape(id) + "?container=&docs="
				if _, err := a.call(ctx, "GET", path, nil); err != nil {
					return err
				}
				for _, op := range ops {
					txOps = append(txOps, map[string]any{"op": op, "account": id})
				}
			}
			// A token with the role support may use only keys with this prefix.
			tx := map[string]any{"key": "support:" + rand.Text(), "reason": reason, "ops": txOps}
			return a.postDated(ctx, out, tx, done+": "+strings.Join(ids, ", "))
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", verb, "the `text` that history keeps, for ever")
	return cmd
}

// postDated posts a transaction whose key is new, dated by the server's clock so that the world can forget it.
func (a *app) postDated(ctx context.Context, out io.Writer, tx map[string]any, done string) error {
	now, err := a.serverClock(ctx)
	if err != nil {
		return err
	}
	tx["issued_at"] = now().UTC().Format(time.RFC3339)
	err = a.post(ctx, out, "/v1/tx", tx, done)
	if code := client.Code(errorCode(err)); code != client.ErrKeyExpired && code != client.ErrKeyInFuture {
		return err
	}
	// The time came from a proxy with a wrong clock. The key has not run, and without a date it cannot be refused.
	delete(tx, "issued_at")
	return a.post(ctx, out, "/v1/tx", tx, done)
}

func (a *app) moderationCommands() []*cobra.Command {
	return []*cobra.Command{
		a.accountsCommand("freeze", "Stop accounts from logging in, playing or giving anything away", "Frozen", "freeze",
			"leave"),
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
		a.gameCommandCommand(),
	}
}

// gameCommandCommand returns "worldctl command", which switches the game's commands off and on.
func (a *app) gameCommandCommand() *cobra.Command {
	type commands struct {
		Commands []struct {
			Name    string
			Enabled bool
		}
		Queries []struct{ Name string }
	}
	cmd := &cobra.Command{Use: "command", Short: "Switch one of the game's commands off, and on again"}
	cmd.AddCommand(
		listCommand(a, "Show the game's commands and queries", "/v1/commands", func(t *table, all commands) {
			for _, c := range all.Commands {
				state := "off"
				if c.Enabled {
					state = "on"
				}
				t.row(c.Name, state)
			}
			for _, query := range all.Queries {
				t.row(query.Name, "query")
			}
		}),
		a.namedCommand("off", "Refuse a command, on every node and across restarts", "/v1/commands/disable", " is off."),
		a.namedCommand("on", "Take a command again", "/v1/commands/enable", " is on."))
	return cmd
}
