package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/replay"
)

func (a *app) historyCommand() *cobra.Command {
	query := url.Values{}
	cmd := &cobra.Command{
		Use:   "history --account ID | --item ID | --table NAME [--row KEY]",
		Short: "Show what happened to an account, an item or a row: who, when and why",
		Long: "Show the transactions that changed an account and its rows, an item, a table or one row, oldest first.\n" +
			"They come from the journal, and from Postgres for what that no longer has.",
		Example: "  worldctl history --item 77\n  worldctl history --account alice --since 2027-01-05T14:30:00Z\n" +
			"  worldctl history --table scores --row alice",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"account", "item", "table", "row", "since", "after", "limit"} {
				if flag := cmd.Flag(name); flag.Changed {
					query.Set(name, flag.Value.String())
				}
			}
			if query.Has("row") && !query.Has("table") {
				return errors.New("--row is the key of a row, so give its --table too")
			}
			subjects := []string{"account", "item", "table"}
			if len(slices.DeleteFunc(subjects, func(name string) bool { return !query.Has(name) })) != 1 {
				return errors.New("give --account or --item or --table, and only one of them")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			lines, err := s.withoutTimeout().open(ctx, "GET", "/v1/history?"+query.Encode(), nil)
			if err != nil {
				return err
			}
			defer lines.Close()
			return a.printHistory(out, json.NewDecoder(lines))
		}),
	}
	f := cmd.Flags()
	f.String("account", "", "the account's `id`")
	f.Uint64("item", 0, "the item's `id`")
	f.String("table", "", "the table's `name`")
	f.String("row", "", "only the table's row with this `key`")
	f.Var(timeFlag{new(time.Time)}, "since", "begin at this `time`, as in 2027-01-05T14:30:00Z")
	f.Uint64("after", 0, "begin after this `seq`")
	f.Uint64("limit", 0, "end after this `number` of transactions")
	return cmd
}

// printHistory prints each transaction of a streamed reply as it arrives.
func (a *app) printHistory(out io.Writer, lines *json.Decoder) error {
	for count := 0; ; count++ {
		var line json.RawMessage
		var failure struct{ Error *replyError }
		switch err := lines.Decode(&line); {
		case errors.Is(err, io.EOF) && count == 0 && !a.json:
			_, err = fmt.Fprintln(out, "History has nothing about that.")
			return err
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the reply broke off: %w", err)
		case json.Unmarshal(line, &failure) == nil && failure.Error != nil:
			return failure.Error
		}
		if err := printReply(a, out, append(line, '\n'), printTx); err != nil {
			return err
		}
	}
}

func printTx(t *table, tx history.Transaction) {
	if tx.Gap != nil {
		t.row(fmt.Sprintf("seqs %d to %d are missing: %s", tx.Gap.First, tx.Gap.Last, tx.Gap.Cause))
		return
	}
	title := fmt.Sprintf("seq %d at %s", tx.Seq, replay.FormatTime(tx.At.UnixMicro()))
	title += joinLabelled(" by ", tx.Actor, ": ", tx.Reason, ", key ", tx.Key, ", once ", tx.Once)
	t.row(title + joinLabelled(", meta ", string(tx.Meta)))
	for _, c := range tx.Changes {
		t.row("", describeChange(c))
	}
}

// describeChange formats a change on one line. Only one operand of each sum below is ever set.
func describeChange(c history.Change) string {
	if c.Table != "" {
		return describeRowChange(c)
	}
	if c.Hold != "" {
		return describeHoldChange(c)
	}
	text := c.Op + joinLabelled(
		" ", c.Amount+c.Quantity,
		" ", c.Currency+c.Kind,
		" #", c.Item,
		" ", c.Account+c.Holder,
		" ", c.Name,
		" from ", c.From,
		" to ", c.To,
		" as #", c.NewItem,
		" onto #", c.Onto,
		" in slot ", c.Slot,
		" ", string(c.Attrs)+string(c.Value))
	if c.Capacity != nil {
		text += fmt.Sprint(" for ", *c.Capacity, " stacks")
	}
	return text
}

// describeHoldChange formats a change that begins or ends a hold. The goods move in changes of their own.
func describeHoldChange(c history.Change) string {
	text := fmt.Sprintf("%s %q of %s", c.Op, c.Hold, c.From)
	if c.Op == "hold" {
		text += " until " + replay.FormatTime(c.ExpiresAt.UnixMicro())
	}
	return text
}

// describeRowChange formats a change to a row on one line. The key is quoted, since it can be any text, and could
// otherwise pass for the rest of the line.
func describeRowChange(c history.Change) string {
	text := fmt.Sprintf("%s %s %q", c.Op, c.Table, c.Key) + joinLabelled(" of ", c.Owner, " ", string(c.Value))
	if c.Old == nil {
		return text
	}
	was := joinLabelled(" ", string(c.Old.Value))
	if c.Old.Owner != c.Owner {
		was = " of " + cmp.Or(c.Old.Owner, "no account") + was
	}
	return text + joinLabelled(", was", was)
}
