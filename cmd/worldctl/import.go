package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/bulk"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

func (a *app) importCommand() *cobra.Command {
	var options bulk.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Bring in accounts, balances, items and the rows of tables from JSON Lines or CSV",
		Long: "Bring in accounts, balances, items and the rows of tables. The file - is standard input.\n\n" +
			"  accounts  {\"account\": \"alice\", \"name\": \"Alice\", \"balances\": {\"gold\": 60}, \"items\": " +
			"[{\"kind\": \"sword\"}]}\n" +
			"  balances  the columns account, currency, amount, and perhaps container\n" +
			"  items     the columns account, kind, and perhaps quantity, container, slot, attrs\n" +
			"  rows      {\"table\": \"scores\", \"key\": \"s1:alice\", \"value\": {\"points\": 12}}\n" +
			"            or the columns key, the table's fields, and perhaps owner\n\n" +
			"Every row is checked first, and with one fault nothing is imported. It is safe to run again, also with\n" +
			"rows mended, added or sorted: each is imported once. The files are held in memory.",
		Example: "  worldctl import --dry-run accounts.jsonl balances.csv items.csv\n" +
			"  worldctl import --name outage-gift --no-create gift.csv\n" +
			"  worldctl import --table scores --replace corrections.csv",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the files to import")
			}
			if cmd.Flags().Changed("name") && options.Name == "" {
				return errors.New("--name is empty")
			}
			return options.Check()
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, files []string) error {
			report, err := a.runImport(ctx, files, options, dryRun)
			if err != nil {
				return err
			}
			return a.printImport(out, report, dryRun)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&dryRun, "dry-run", false, "check, and say what would be imported")
	f.StringVar(&options.Name, "name", "",
		"a `name` for a further import, whose rows are paid even if an earlier one had them; implies --add")
	f.BoolVar(&options.Add, "add", false, "let rows add to what accounts have from elsewhere")
	f.BoolVar(&options.NoCreate, "no-create", false, "refuse a CSV row whose account does not exist")
	f.StringVar(&options.Thousands, "thousands", "", "the `mark`, , or ., that groups thousands")
	f.StringArrayVar(&options.Ignore, "ignore", nil, "pass over this `column` (repeatable)")
	f.StringVar(&options.Table, "table", "", "the `table` that the rows are for, if the files do not show it")
	f.BoolVar(&options.Replace, "replace", false, "let a table's row overwrite a different row with the same key")
	f.StringVar(&options.TimeZone, "time-zone", "", "the `zone`, such as UTC or Europe/Berlin, of times that name none")
	return cmd
}

// runImport reads and checks the files. It then imports them, unless they have faults or this is a dry run.
func (a *app) runImport(ctx context.Context, files []string, options bulk.Options, dryRun bool) (bulk.Report, error) {
	c, catalog, err := a.bulkClient(ctx)
	if err != nil {
		return bulk.Report{}, err
	}
	defer c.Close()
	options.Now, err = a.serverClock(ctx)
	if err != nil {
		return bulk.Report{}, err
	}
	bar := newProgress()
	defer bar.finish()

	im, err := bulk.NewImport(c, catalog, options, bar.update)
	if err != nil {
		return bulk.Report{}, err
	}
	if err := readAndCheck(ctx, im, files); err != nil {
		return bulk.Report{}, fmt.Errorf("%w\nNothing was imported", err)
	}
	if dryRun || im.Report().FaultCount > 0 {
		return im.Report(), nil
	}
	if err := im.Apply(ctx); err != nil {
		return bulk.Report{}, fmt.Errorf("%w\nAt least %d of %s are in. Run the same command again for the rest",
			err, im.Report().Imported, countOf(im.Report().New, "new row"))
	}
	return im.Report(), nil
}

func readAndCheck(ctx context.Context, im *bulk.Import, files []string) error {
	for _, file := range files {
		data, err := cli.ReadFile(file, maxInputBytes)
		if err != nil {
			return err
		}
		if file == "-" {
			file = "standard input"
		}
		if err := im.Read(file, data); err != nil {
			return err
		}
	}
	return im.Check(ctx)
}

func (a *app) printImport(out io.Writer, r bulk.Report, dryRun bool) error {
	if r.FaultCount > 0 && !a.json {
		out = os.Stderr
	}
	result := struct {
		bulk.Report
		DryRun bool `json:"dry_run"`
	}{r, dryRun}
	err := a.print(out, result, func(t *table) {
		if r.FaultCount > 0 {
			printFaults(t, r)
		} else {
			printImported(t, r, dryRun)
		}
	})
	if err == nil && r.FaultCount > 0 {
		return cli.ErrReported
	}
	return err
}

func printFaults(t *table, r bulk.Report) {
	for _, f := range r.Faults {
		t.row(f)
	}
	if more := r.FaultCount - int64(len(r.Faults)); more > 0 {
		t.row(fmt.Sprintf("and %d more", more))
	}
	if r.Imported == 0 {
		t.row(countOf(r.FaultCount, "fault") + "; nothing was imported")
	} else {
		t.row(fmt.Sprintf("The world changed after the check, and %d of %s are in. Run the same command again for the rest",
			r.Imported, countOf(r.New, "new row")))
	}
}

func printImported(t *table, r bulk.Report, dryRun bool) {
	summary := "imported " + countOf(r.Imported, "row")
	if dryRun {
		summary = "would import " + countOf(r.New, "row")
	}
	if r.Earlier > 0 {
		summary += fmt.Sprintf("; an earlier run of %q brought %s", r.Name, countOf(r.Earlier, "row"))
	}
	if r.Present > 0 {
		summary += fmt.Sprintf("; the tables have %s already", countOf(r.Present, "row"))
	}
	t.row(summary)
	if r.Accounts > 0 {
		t.row("", countOf(r.Accounts, "new account"))
	}
	for _, totals := range []map[string]string{r.Currencies, r.Items} {
		if len(totals) > 0 {
			t.row("", formatAmounts(totals))
		}
	}
	if r.Holds > 0 {
		t.row("", countOf(r.Holds, "hold"))
	}
	if r.Released > 0 {
		t.row("", countOf(r.Released, "hold")+" released, since the expiry has passed or is not in the file")
	}
	for _, name := range sortedKeys(r.Tables) {
		t.row("", countOf(r.Tables[name], "row")+" of "+name)
	}
	if r.Replaced > 0 {
		t.row("", countOf(r.Replaced, "row")+" in place of what the world had")
	}
	if r.Changed > 0 {
		t.row(fmt.Sprintf("The game or a later import has changed or deleted %s since that run. "+
			"To undo an import's change, give --replace. To undo the game's, also give a new --name",
			countOf(r.Changed, "row")))
	}
}
