package main

import (
	"context"
	"fmt"
	"io"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/world"
)

func (a *app) accountCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "account ID",
		Short: "Show an account with all that it holds",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			id, err := world.CleanID(args[0])
			if err != nil {
				return fmt.Errorf("the account's id: %w", err)
			}
			reply, err := a.ask(ctx, "GET", "/v1/accounts/"+url.PathEscape(id), nil)
			if err != nil {
				return err
			}
			return show(a, out, reply, func(t *table, account client.Account) { printAccount(t, id, account) })
		}),
	}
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
