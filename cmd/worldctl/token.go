package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/cli"
)

type token struct {
	Name, Role, Token string
	CreatedSeq        string `json:"created_seq"`
}

func (a *app) tokenCommand() *cobra.Command {
	var role string
	create := &cobra.Command{
		Use:   "create NAME --role admin|service|support|read-only",
		Short: "Make a token and print it, this once",
		Args:  cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if role == "" {
				return errors.New("give --role admin, service, support or read-only")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			body, _ := json.Marshal(map[string]string{"name": args[0], "role": role}) // strings cannot fail
			reply, err := a.ask(ctx, "POST", "/v1/tokens", body)
			if err != nil {
				return err
			}
			return show(a, out, reply, func(t *table, made token) { t.row(made.Token) })
		}),
	}
	create.Flags().StringVar(&role, "role", "", "what it may do: admin, service, support or read-only")
	cmd := &cobra.Command{Use: "token", Short: "Make, list and revoke named API tokens"}
	cmd.AddCommand(create, a.namedCommand("revoke", "End a token, on every node", "/v1/tokens/revoke", " is revoked."),
		listCommand(a, "Show the tokens in force", "/v1/tokens", func(t *table, all struct{ Tokens []token }) {
			t.row("NAME", "ROLE", "CREATED AT SEQ")
			for _, token := range all.Tokens {
				t.row(token.Name, token.Role, token.CreatedSeq)
			}
		}))
	return cmd
}
