package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/internal/world"
)

func (a *app) accountCommand() *cobra.Command {
	var at time.Time
	cmd := &cobra.Command{
		Use:     "account ID",
		Short:   "Show an account with all that it holds, or held",
		Example: "  worldctl account alice --at 2027-01-05T14:30:00Z",
		Args:    cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			id, err := world.CleanID(args[0])
			if err != nil {
				return fmt.Errorf("the account's id: %w", err)
			}
			s, err := a.connect()
			if err != nil {
				return err
			}
			path := "/v1/accounts/" + url.PathEscape(id)
			if !at.IsZero() {
				s, path = s.patient(), path+"?at="+moment{&at}.String()
			}
			reply, err := s.call(ctx, "GET", path, nil)
			if err != nil {
				return err
			}
			var past struct{ Unknown []string }
			_ = json.Unmarshal(reply, &past) // show tells of a reply that is not JSON
			return show(a, out, reply, func(t *table, account client.Account) {
				if printAccount(t, id, account); len(past.Unknown) > 0 {
					t.row("History no longer tells: " + strings.Join(past.Unknown, ", "))
				}
			})
		}),
	}
	cmd.Flags().Var(moment{&at}, "at", "show it as it was at this `time`, as in 2027-01-05T14:30:00Z")
	return cmd
}

func printAccount(t *table, id string, account client.Account) {
	title := fmt.Sprintf("%s, at revision %d", id, account.Revision)
	if account.Name != "" {
		title += ", named " + account.Name
	}
	if account.System {
		title += ", system"
	}
	if account.Frozen {
		title += ", frozen"
	}
	t.row(title)
	printContainer(t, account.Container)
	for _, name := range sortedKeys(account.Containers) {
		t.row(id + "/" + name)
		printContainer(t, account.Containers[name])
	}
	for _, name := range sortedKeys(account.Docs) {
		t.row(fmt.Sprintf("document %s, at version %d", name, account.Docs[name].Version))
		t.row("", string(account.Docs[name].Value))
	}
}

func printContainer(t *table, c client.Container) {
	if c.Capacity != nil {
		t.row("", fmt.Sprintf("%d of %d stacks", len(c.Items), *c.Capacity))
	}
	for _, currency := range sortedKeys(c.Balances) {
		t.row("", fmt.Sprint(c.Balances[currency], " ", currency))
	}
	for _, item := range c.Items {
		details := fmt.Sprint("item ", item.ID)
		if item.Slot != "" {
			details += " in slot " + item.Slot
		}
		if string(item.Attrs) != "{}" {
			details += " " + string(item.Attrs)
		}
		t.row("", fmt.Sprint(item.Quantity, " ", item.Kind), details)
	}
}
