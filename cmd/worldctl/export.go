package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/bulk"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/system/disk"
	"golang.org/x/term"
)

func (a *app) exportCommand() *cobra.Command {
	var to, prefix string
	cmd := &cobra.Command{
		Use:   "export accounts|balances|items",
		Short: "Write accounts as JSON Lines, or balances or items as CSV",
		Long: "Write accounts as JSON Lines, or balances or items as CSV, for worldctl import or a spreadsheet.\n\n" +
			"All accounts are of one moment. Hibernated ones are included, and sleep on.",
		Example:   "  worldctl export accounts --to accounts.jsonl\n  worldctl export balances --prefix guild: > guilds.csv",
		ValidArgs: sortedKeys(bulk.Formats),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(sortedKeys(bulk.Formats), args[0]) {
				return errors.New("give accounts, balances or items, and a file with --to")
			}
			if a.json && to == "" && args[0] != "accounts" {
				return fmt.Errorf("%s are CSV, so --json needs --to; or export accounts, which are JSON", args[0])
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			ctx, stop := cli.UntilSignal(ctx)
			defer stop()
			var done bulk.Exported
			export := func(w io.Writer) (err error) {
				bar := newProgress()
				// A bar would be drawn among rows that go to the terminal too.
				bar.terminal = bar.terminal && (to != "" || !term.IsTerminal(int(os.Stdout.Fd())))
				defer bar.finish()
				reply, err := s.patient().open(ctx, "GET", "/v1/export?prefix="+url.QueryEscape(prefix), nil)
				if err != nil {
					return err
				}
				defer reply.Close()
				done, err = bulk.Export(reply, w, bulk.Formats[args[0]], bar.update)
				return err
			}
			if to == "" {
				if err := export(out); err != nil {
					return fmt.Errorf("%w\nThe export is incomplete", err)
				}
				return nil
			}
			if err := writeNewFile(to, export); err != nil {
				return err
			}
			return a.print(out, done, func(t *table) {
				t.row(fmt.Sprintf("wrote %s of %s to %s", counted(done.Rows, "row"), counted(done.Accounts, "account"), to))
			})
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "write this new `file`, whole or not at all, and not standard output")
	cmd.Flags().StringVar(&prefix, "prefix", "", "only accounts whose id begins with this `text`")
	return cmd
}

// writeNewFile gives a file its name only once it is whole, and never the name of another.
func writeNewFile(path string, write func(io.Writer) error) error {
	errTaken := fmt.Errorf("%s exists, and an export overwrites nothing: give another name", path)
	if _, err := os.Lstat(path); err == nil {
		return errTaken
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("create %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return fmt.Errorf("%w\n%s was not written", err, path)
	}
	// A link fails where a rename would replace a file that has come meanwhile.
	if os.Link(f.Name(), path) != nil {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return errTaken
		} else if err := os.Rename(f.Name(), path); err != nil { // the file system has no links
			return err
		}
	}
	return disk.OS{}.SyncDir(filepath.Dir(path))
}
