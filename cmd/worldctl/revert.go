package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/history/revert"
)

type revertRequest struct {
	Account string    `json:"account,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Seqs    []uint    `json:"seqs,omitempty"`
	Except  []uint    `json:"except,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Plan    string    `json:"plan,omitempty"`
}

// revertReply is a plan. Seq is set if the plan has been applied.
type revertReply struct {
	revert.Plan
	Seq string
}

func (a *app) revertCommand() *cobra.Command {
	var req revertRequest
	cmd := &cobra.Command{
		Use:   "revert --account ID --since TIME | --seq N,...",
		Short: "Undo transactions by a new one, without rewinding anyone else",
		Long: "Show the plan that undoes an account's changes to money, items and rows since a time, or chosen\n" +
			"transactions. Nothing changes until you repeat the command with --apply and the plan's id.",
		Example: "  worldctl revert --account mallory --since 2027-01-05T14:30:00Z\n" +
			"  worldctl revert --account mallory --since 2027-01-05T14:30:00Z --apply 3fa81c09d2e4",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			hasAccount := req.Account != ""
			hasSince := !req.Since.IsZero()
			if hasAccount != hasSince || (!hasAccount && len(req.Seqs) == 0) {
				return errors.New("give --account and --since, or --seq, or all three")
			}
			if cmd.Flags().Changed("apply") && req.Plan == "" {
				return errors.New("--apply is empty: give the id that the plan ends with")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			body, _ := json.Marshal(req) // the flags have checked its time
			reply, err := s.withoutTimeout().call(ctx, "POST", "/v1/revert", body)
			if err != nil {
				return err
			}
			return printReply(a, out, reply, printRevert)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&req.Account, "account", "", "undo the changes to the account of this `id`")
	f.Var(timeFlag{&req.Since}, "since", "from this `time` on, as in 2027-01-05T14:30:00Z")
	f.UintSliceVar(&req.Seqs, "seq", nil, "undo all of the transactions with these `seqs`")
	f.UintSliceVar(&req.Except, "except", nil, "leave the transactions with these `seqs` as they are")
	f.StringVar(&req.Reason, "reason", "", "the `text` that history keeps (default: the account's id)")
	f.StringVar(&req.Plan, "apply", "", "carry out the plan of this `id`")
	return cmd
}

func printRevert(t *table, r revertReply) {
	section := func(title string, count int, line func(i int) string) {
		for i := range count {
			if i == 0 {
				t.row(title)
			}
			t.row("", line(i))
		}
	}
	section("Ops:", len(r.Ops), func(i int) string { return describeChange(r.Ops[i]) })
	section("Already spent:", len(r.Spent), func(i int) string {
		s := r.Spent[i]
		what := joinLabelled("", s.Amount, " ", s.Currency+s.Kind, " #", s.Item)
		return strings.TrimSpace(what + joinLabelled(", no longer with ", s.From, ", still owed to ", s.To))
	})
	section("Rows that are left:", len(r.RowsLeft), func(i int) string {
		row := r.RowsLeft[i]
		return fmt.Sprintf("%s %q: %s", row.Table, row.Key, row.Message)
	})
	section("Receipts, which --except would leave as they are:", len(r.Receipts), func(i int) string {
		return fmt.Sprintf("seq %d: %s", r.Receipts[i].Seq, r.Receipts[i].Once)
	})
	section("Notes:", len(r.Notes), func(i int) string { return r.Notes[i] })
	if r.ChangesLeft > 0 {
		t.row(fmt.Sprintf("This is only the later part: %d earlier changes do not fit in its transaction.", r.ChangesLeft))
		t.row("Once it is applied, repeat the command without --apply for the plan of the next part.")
	}
	switch {
	case r.Transactions == 0 && len(r.RowsLeft) > 0:
		t.row("Nothing can be undone.")
	case r.Transactions == 0:
		t.row("There is nothing to undo.")
	case r.Seq != "":
		t.row(fmt.Sprintf("Reverted %s, at seq %s.", countOf(r.Transactions, "transaction"), r.Seq))
	default:
		t.row(fmt.Sprintf("This would revert %s. Nothing has changed. To go ahead, add --apply %s",
			countOf(r.Transactions, "transaction"), r.ID))
	}
}
