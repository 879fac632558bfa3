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
			return a.export(ctx, out, bulk.Formats[args[0]], prefix, to)
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "write this new `file`, whole or not at all, and not standard output")
	cmd.Flags().StringVar(&prefix, "prefix", "", "only accounts whose id begins with this `text`")
	return cmd
}

// export writes the accounts whose id has a prefix to the file at path, or to out if path is empty.
func (a *app) export(ctx context.Context, out io.Writer, format bulk.Format, prefix, path string) error {
	s, err := a.connect()
	if err != nil {
		return err
	}
	ctx, stop := cli.UntilSignal(ctx)
	defer stop()

	var done bulk.Exported
	write := func(w io.Writer) error {
		bar := newProgress()
		defer bar.finish()
		if path == "" && term.IsTerminal(int(os.Stdout.Fd())) {
			bar.enabled = false // it would be drawn among the rows
		}
		reply, err := s.withoutTimeout().open(ctx, "GET", "/v1/export?prefix="+url.QueryEscape(prefix), nil)
		if err != nil {
			return err
		}
		defer reply.Close()
		done, err = bulk.Export(reply, w, format, bar.update)
		return err
	}

	if path == "" {
		if err := write(out); err != nil {
			return fmt.Errorf("%w\nThe export is incomplete", err)
		}
		return nil
	}
	if err := writeNewFile(path, write); err != nil {
		return err
	}
	return a.print(out, done, func(t *table) {
		t.row(fmt.Sprintf("wrote %s of %s to %s", countOf(done.Rows, "row"), countOf(done.Accounts, "account"), path))
	})
}

// writeNewFile creates a file that appears at path only once it is complete. It never replaces another file.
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
	// A link fails where a rename would replace a file that has appeared meanwhile.
	if err := os.Link(f.Name(), path); err != nil {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return errTaken
		}
		// The file system has no hard links.
		if err := os.Rename(f.Name(), path); err != nil {
			return err
		}
	}
	return disk.OS{}.SyncDir(filepath.Dir(path))
}
