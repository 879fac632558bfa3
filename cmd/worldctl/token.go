package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

type token struct {
	Name, Role, Token  string
	CreatedSeq         string `json:"created_seq"`
	ExpiresAt          string `json:"expires_at"`
	Expired, Suspended bool
}

func (t token) state() string {
	switch {
	case t.Expired:
		return "expired"
	case t.Suspended:
		return "suspended"
	}
	return "in force"
}

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token", Short: "Make, list, confirm and revoke named API tokens"}
	cmd.AddCommand(
		a.createTokenCommand(),
		a.namedCommand("revoke", "End a token, on every node", "/v1/tokens/revoke", " is revoked."),
		a.namedCommand("confirm", "Let a token that a restore has suspended work again", "/v1/tokens/confirm",
			" is confirmed."),
		listCommand(a, "Show the tokens that have not been revoked", "/v1/tokens", printTokens))
	return cmd
}

func printTokens(t *table, all struct{ Tokens []token }) {
	t.row("NAME", "ROLE", "CREATED AT SEQ", "EXPIRES", "STATE")
	for _, token := range all.Tokens {
		t.row(token.Name, token.Role, token.CreatedSeq, cmp.Or(token.ExpiresAt, "never"), token.state())
	}
}

func (a *app) createTokenCommand() *cobra.Command {
	var role string
	var lifetime cli.Duration
	cmd := &cobra.Command{
		Use:   "create NAME --role admin|service|support|read-only",
		Short: "Make a token and print it, this once",
		Args:  cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if role == "" {
				return errors.New("give --role admin, service, support or read-only")
			}
			if cmd.Flags().Changed("expires-in") && time.Duration(lifetime) < time.Second {
				return errors.New("--expires-in is at least 1s: leave it out for a token that never expires")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			request := map[string]any{"name": args[0], "role": role}
			if lifetime != 0 {
				request["expires_in"] = int64(time.Duration(lifetime) / time.Second)
			}
			body, _ := json.Marshal(request) // strings and numbers cannot fail
			reply, err := a.call(ctx, "POST", "/v1/tokens", body)
			if err != nil {
				return err
			}
			return printReply(a, out, reply, func(t *table, made token) { t.row(made.Token) })
		}),
	}
	cmd.Flags().StringVar(&role, "role", "", "what it may do: admin, service, support or read-only")
	cmd.Flags().Var(&lifetime, "expires-in", "how long it works, such as 12h or 90d; without this, until it is revoked")
	return cmd
}
