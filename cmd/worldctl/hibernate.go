package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// hibernateGroup is how many accounts go in one request.
const hibernateGroup = 1000

// hibernation is the result of hibernating one account.
type hibernation struct {
	Account    string      `json:"account"`
	Hibernated bool        `json:"hibernated"`
	InPostgres bool        `json:"in_postgres"`
	Error      *replyError `json:"error,omitempty"`
}

type hibernations struct {
	Accounts []hibernation `json:"accounts"`
}

func (a *app) hibernateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hibernate ID...",
		Short: "Move accounts out of memory now; each wakes when it is next needed",
		Args:  cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, ids []string) error {
			var all hibernations
			for group := range slices.Chunk(ids, hibernateGroup) {
				body, _ := json.Marshal(map[string][]string{"accounts": group}) // strings cannot fail
				part, err := decode[hibernations](a.call(ctx, "POST", "/v1/hibernate", body))
				if err != nil {
					return err
				}
				all.Accounts = append(all.Accounts, part.Accounts...)
			}
			err := a.print(out, all, func(t *table) { printHibernations(t, all) })
			if slices.ContainsFunc(all.Accounts, func(h hibernation) bool { return !h.Hibernated }) {
				return cmp.Or(err, cli.ErrReported)
			}
			return err
		}),
	}
}

func printHibernations(t *table, all hibernations) {
	for _, h := range all.Accounts {
		switch {
		case h.Error != nil:
			t.row(h.Account, h.Error.Message)
		case h.InPostgres:
			t.row(h.Account, "hibernated in Postgres and the archive")
		default:
			t.row(h.Account, "hibernated")
		}
	}
}
