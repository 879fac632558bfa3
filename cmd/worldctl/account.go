package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/world"
)

// accountReply is the server's reply about an account: the whole account, one page of it, or the account as it was.
type accountReply struct {
	client.Account
	Next    string
	Unknown []string
	Holds   []holdTerms
}

func (a *app) accountCommand() *cobra.Command {
	query := url.Values{}
	cmd := &cobra.Command{
		Use:   "account ID",
		Short: "Show an account with all that it holds, or held",
		Example: "  worldctl account alice --at 2027-01-05T14:30:00Z\n" +
			"  worldctl account auction-house --limit 100",
		Args: cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"at", "limit", "after"} {
				if flag := cmd.Flag(name); flag.Changed {
					query.Set(name, flag.Value.String())
				}
			}
			if query.Has("at") && len(query) > 1 {
				return errors.New("--at shows the whole account, so it does not go with --limit or --after")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			return a.showAccount(ctx, out, args[0], query)
		}),
	}
	f := cmd.Flags()
	f.Var(timeFlag{new(time.Time)}, "at", "show it as it was at this `time`, as in 2027-01-05T14:30:00Z")
	f.Uint64("limit", 0, "show a page of up to this `number` of stacks, containers and documents")
	f.String("after", "", "show the page that follows this `cursor`, which the last one ended with")
	return cmd
}

func (a *app) showAccount(ctx context.Context, out io.Writer, id string, query url.Values) error {
	id, err := world.CleanID(id)
	if err != nil {
		return fmt.Errorf("the account's id: %w", err)
	}
	s, err := a.connect()
	if err != nil {
		return err
	}
	if query.Has("at") {
		s = s.withoutTimeout()
	}
	reply, err := s.call(ctx, "GET", "/v1/accounts/"+url.PathEscape(id)+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}

	if !query.Has("at") {
		reply, err = s.withHolds(ctx, id, reply)
		if err != nil {
			return err
		}
	}

	return printReply(a, out, reply, func(t *table, account accountReply) {
		isPage := account.Next != "" || query.Has("after")
		printAccount(t, id, account, isPage)
		if len(account.Unknown) > 0 {
			t.row("History no longer tells: " + strings.Join(account.Unknown, ", "))
		}
		if account.Next != "" {
			t.row("There is more. For the next page, give --after " + account.Next)
		}
	})
}

func printAccount(t *table, id string, account accountReply, isPage bool) {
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
	printContainer(t, account.Container, isPage)
	for _, name := range sortedKeys(account.Containers) {
		t.row(id + "/" + name + describeHold(account.Holds, name))
		printContainer(t, account.Containers[name], isPage)
	}
	for _, name := range sortedKeys(account.Docs) {
		t.row(fmt.Sprintf("document %s, at version %d", name, account.Docs[name].Version))
		t.row("", string(account.Docs[name].Value))
	}
}

func printContainer(t *table, c client.Container, isPage bool) {
	if c.Capacity != nil && isPage { // the container may have more stacks than this page has
		t.row("", fmt.Sprintf("a capacity of %d stacks", *c.Capacity))
	} else if c.Capacity != nil {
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
