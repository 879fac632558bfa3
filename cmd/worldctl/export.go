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
		Use:   "export accounts|balances|items|rows|table|all",
		Short: "Write accounts or the rows of tables as JSON Lines or CSV",
		Long: "Write accounts or the rows of tables, for worldctl import or a spreadsheet.\n\n" +
			"  accounts      JSON Lines\n" +
			"  balances      CSV\n" +
			"  items         CSV\n" +
			"  rows [TABLE]  JSON Lines, of one table or of all\n" +
			"  table TABLE   CSV, with the columns key, owner and the table's fields\n" +
			"  all           JSON Lines: the accounts, and then the rows of all tables\n\n" +
			"Everything in a file is of one moment. Hibernated accounts are included, and sleep on.",
		Example: "  worldctl export all --to world.jsonl\n  worldctl export table scores --to scores.csv\n" +
			"  worldctl export balances --prefix guild: > guilds.csv",
		ValidArgs: sortedKeys(bulk.Formats),
		Args: func(_ *cobra.Command, args []string) error {
			if err := checkExportArgs(args); err != nil {
				return err
			}
			if a.json && to == "" && bulk.Formats[args[0]].IsCSV() {
				return errors.New("that file is CSV, so --json needs --to; or export accounts or rows, which are JSON")
			}
			if prefix != "" && args[0] == "all" {
				return errors.New("all takes no --prefix: export accounts or rows")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			return a.export(ctx, out, bulk.Formats[args[0]], exportQuery(args, prefix), to)
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "write this new `file`, whole or not at all, and not standard output")
	cmd.Flags().StringVar(&prefix, "prefix", "", "only accounts whose id, or rows whose key, begins with this `text`")
	return cmd
}

func checkExportArgs(args []string) error {
	if len(args) == 0 || !slices.Contains(sortedKeys(bulk.Formats), args[0]) {
		return errors.New("give accounts, balances, items, rows, table or all, and a file with --to")
	}
	takesTable := args[0] == "rows" || args[0] == "table"
	switch {
	case len(args) > 2 || (len(args) == 2 && !takesTable):
		return fmt.Errorf("%q is an argument too many: give a file with --to", args[len(args)-1])
	case len(args) == 1 && args[0] == "table", len(args) == 2 && (args[1] == "" || args[1] == "*"):
		return errors.New("give the table's name, as in: export table scores")
	}
	return nil
}

// exportQuery returns the parameters of GET /v1/export for the command's arguments.
func exportQuery(args []string, prefix string) url.Values {
	query := url.Values{"prefix": {prefix}}
	format := bulk.Formats[args[0]]
	if len(args) == 2 {
		query.Set("table", args[1])
	} else if format.HasRows() {
		query.Set("table", "*")
	}
	if format.HasRows() && format.HasAccounts() {
		query.Set("accounts", "true")
	}
	return query
}

// export writes what a query selects to the file at path, or to out if path is empty.
func (a *app) export(ctx context.Context, out io.Writer, format bulk.Format, query url.Values, path string) error {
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
		reply, err := s.withoutTimeout().open(ctx, "GET", "/v1/export?"+query.Encode(), nil)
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
		t.row(fmt.Sprintf("wrote %s to %s", describeExport(format, done), path))
	})
}

func describeExport(format bulk.Format, done bulk.Exported) string {
	switch {
	case !format.HasAccounts():
		return countOf(done.Rows, "row")
	case format.HasRows():
		return countOf(done.Accounts, "account") + " and " + countOf(done.Rows-done.Accounts, "row")
	}
	return countOf(done.Rows, "row") + " of " + countOf(done.Accounts, "account")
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
