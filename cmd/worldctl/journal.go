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

// dump prints a journal.
type dump struct {
	out          *bufio.Writer
	json, all    bool
	after, limit uint64
	printed      uint64
}

var errEnough = errors.New("printed enough")

func (a *app) journalCommand() *cobra.Command {
	var d dump
	cmd := &cobra.Command{
		Use:   "dump",
		Short: "Print the journal's transactions, refusals too (offline)",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(_ context.Context, out io.Writer, _ []string) error {
			d.out = bufio.NewWriter(out)
			d.json = a.json
			err := recovery.Dump(recovery.Options{Dir: a.data}, d.after, d.entry)
			if errors.Is(err, errEnough) {
				err = nil
			}
			return errors.Join(d.out.Flush(), err)
		}),
	}
	cmd.Flags().Uint64Var(&d.after, "after", 0, "begin after this `seq`")
	cmd.Flags().Uint64Var(&d.limit, "limit", 0, "end after this `number` of transactions")
	cmd.Flags().BoolVar(&d.all, "all", false, "also print each entry of the Raft log, with what the accept rule made of it")
	group := &cobra.Command{Use: "journal", Short: "Look into the journal"}
	group.AddCommand(cmd)
	return group
}

func (d *dump) entry(e journal.Entry, verdict replay.Verdict, batch replay.Batch) error {
	if d.all {
		line := jsonscan.IntMember(jsonscan.IntMember([]byte{'{'}, "index", e.Index), "term", e.Term)
		line = jsonscan.IntMember(jsonscan.TextMember(line, "entry", string(verdict)), "bytes", int64(len(e.Data)))
		if err := d.print(line); err != nil {
			return err
		}
	}
	tx := replay.Committed{Seq: batch.FirstSeq - 1, TimeMicros: batch.TimeMicros}
	for rest := batch.Txs; verdict == replay.Accepted && len(rest) > 0; {
		var err error
		rest, err = tx.Decode(rest)
		if err != nil {
			return err
		}
		tx.Seq += tx.Seqs()
		if tx.Seq > d.after && tx.Seqs() > 0 {
			if err := d.transaction(&tx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *dump) transaction(tx *replay.Committed) error {
	line := jsonscan.IntMember([]byte{'{'}, "seq", tx.Seq)
	line = jsonscan.TextMember(line, "at", replay.FormatTime(tx.TimeMicros))
	line, err := reply.AppendTransaction(line, &tx.Tx, reply.AllChanges, nil)
	if err != nil {
		return err
	}
	if tx.Refused() {
		line = reply.AppendAnswer(line, tx.Answer(tx.Seq))
	}
	err = d.print(line)
	d.printed++
	if err == nil && d.printed == d.limit {
		return errEnough
	}
	return err
}

// print closes the object that line has open, and prints it.
func (d *dump) print(line []byte) error {
	text := string(append(line, '}'))
	if !d.json {
		s := jsonscan.New(text)
		text = words(&s)
	}
	_, err := fmt.Fprintln(d.out, text)
	return err
}

// words spells an object as name=value, with its changes and its error on lines below.
func words(s *jsonscan.Scanner) string {
	var own []string
	var below string
	s.Object(func(name string) {
		switch {
		case name == "changes":
			s.Array(func() { below += "\n    " + words(s) })
		case name == "error":
			below += "\n    refused " + words(s)
		case name == "op" && s.Peek() == '"':
			own = append(own, s.Text())
		default:
			value := s.Skip()
			if bare := strings.Trim(value, `"`); !strings.ContainsAny(bare, ` "\`) {
				value = bare
			}
			if value != "" {
				own = append(own, name+"="+printable(value))
			}
		}
	})
	return strings.Join(own, " ") + below
}
