package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world/reply"
)

// journalPrinter prints a journal's entries and transactions.
type journalPrinter struct {
	out          *bufio.Writer
	json, all    bool
	after, limit uint64
	printed      uint64
}

// errLimitReached ends the reading of the journal once --limit transactions have been printed.
var errLimitReached = errors.New("printed enough")

func (a *app) journalCommand() *cobra.Command {
	var p journalPrinter
	cmd := &cobra.Command{
		Use:   "dump",
		Short: "Print the journal's transactions, refusals too (offline)",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(_ context.Context, out io.Writer, _ []string) error {
			p.out = bufio.NewWriter(out)
			p.json = a.json
			err := recovery.Dump(recovery.Options{Dir: a.data}, p.after, p.printEntry)
			if errors.Is(err, errLimitReached) {
				err = nil
			}
			return errors.Join(p.out.Flush(), err)
		}),
	}
	cmd.Flags().Uint64Var(&p.after, "after", 0, "begin after this `seq`")
	cmd.Flags().Uint64Var(&p.limit, "limit", 0, "end after this `number` of transactions")
	cmd.Flags().BoolVar(&p.all, "all", false,
		"also print each entry of the Raft log, with what the accept rule made of it")
	group := &cobra.Command{Use: "journal", Short: "Look into the journal"}
	group.AddCommand(cmd)
	return group
}

func (p *journalPrinter) printEntry(e journal.Entry, verdict replay.Verdict, batch replay.Batch) error {
	if p.all {
		line := jsonscan.IntMember([]byte{'{'}, "index", e.Index)
		line = jsonscan.IntMember(line, "term", e.Term)
		line = jsonscan.TextMember(line, "entry", string(verdict))
		line = jsonscan.IntMember(line, "bytes", int64(len(e.Data)))
		if err := p.printObject(line); err != nil {
			return err
		}
	}
	if verdict != replay.Accepted {
		return nil
	}

	tx := replay.Committed{Seq: batch.FirstSeq - 1, TimeMicros: batch.TimeMicros}
	for rest := batch.Txs; len(rest) > 0; {
		var err error
		rest, err = tx.Decode(rest)
		if err != nil {
			return err
		}
		tx.Seq += tx.SeqCount()
		if tx.Seq > p.after && tx.SeqCount() > 0 {
			if err := p.printTransaction(&tx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *journalPrinter) printTransaction(tx *replay.Committed) error {
	line := jsonscan.IntMember([]byte{'{'}, "seq", tx.Seq)
	line = jsonscan.TextMember(line, "at", replay.FormatTime(tx.TimeMicros))
	line, err := reply.AppendTransaction(line, &tx.Transaction, reply.AllChanges, nil)
	if err != nil {
		return err
	}
	if tx.Refused() {
		line = reply.AppendAnswer(line, tx.Answer(tx.Seq))
	}
	err = p.printObject(line)
	p.printed++
	if err == nil && p.printed == p.limit {
		return errLimitReached
	}
	return err
}

// printObject closes the JSON object that is open in line, and prints it.
func (p *journalPrinter) printObject(line []byte) error {
	text := string(append(line, '}'))
	if !p.json {
		s := jsonscan.New(text)
		text = formatFields(&s)
	}
	_, err := fmt.Fprintln(p.out, text)
	return err
}

// formatFields formats a JSON object as name=value pairs, with its changes and its error on lines below.
func formatFields(s *jsonscan.Scanner) string {
	var fields []string
	var below string
	s.Object(func(name string) {
		switch {
		case name == "changes":
			s.Array(func() { below += "\n    " + formatFields(s) })
		case name == "error":
			below += "\n    refused " + formatFields(s)
		case name == "op" && s.Peek() == '"':
			fields = append(fields, s.Text())
		default:
			value := s.Skip()
			if bare := strings.Trim(value, `"`); !strings.ContainsAny(bare, ` "\`) {
				value = bare
			}
			if value != "" {
				fields = append(fields, name+"="+printable(value))
			}
		}
	})
	return strings.Join(fields, " ") + below
}
