package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/ctl/scripttest"
	"github.com/worlddb/worldd/realm"
)

const defaultTestTimeout = time.Minute

// testReport is what worldctl test prints with --json.
type testReport struct {
	Passed int                 `json:"passed"`
	Failed int                 `json:"failed"`
	Tests  []scripttest.Result `json:"tests"`
}

func (a *app) testCommand() *cobra.Command {
	var runner scripttest.Runner
	var filter string
	cmd := &cobra.Command{
		Use:   "test [DIR or FILE]...",
		Short: "Run a project's *.test.ts on the real engine",
		Long: "Run a project's *.test.ts on the real engine. By default, those in and below the current directory.\n\n" +
			"Each test has a new world in memory, with the stock rules and the nearest world.toml above its file.\n" +
			"It needs no server. It exits with 1 if a test fails, or if there is none.",
		PreRunE: func(*cobra.Command, []string) (err error) {
			if runner.Timeout <= 0 {
				return errors.New("--timeout must be above zero")
			}
			runner.Filter, err = regexp.Compile(filter)
			if err != nil {
				return fmt.Errorf("--run: %w", err)
			}
			return nil
		},
		RunE: cli.Action(func(_ context.Context, out io.Writer, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			return a.runTests(out, runner, paths)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&filter, "run", "", "run only the tests whose names match this regular `expression`")
	f.Uint64Var(&runner.Seed, "seed", 0, "the `number` that decides chance, in each test that does not give its own")
	f.DurationVar(&runner.Timeout, "timeout", defaultTestTimeout, "stop a test that runs for longer")
	return cmd
}

func (a *app) runTests(out io.Writer, runner scripttest.Runner, paths []string) error {
	var report testReport
	runner.Game = realm.New()
	runner.Report = func(result scripttest.Result) {
		report.Tests = append(report.Tests, result)
		if result.Passed {
			report.Passed++
		} else {
			report.Failed++
		}
		if !a.json {
			printTestResult(out, result)
		}
	}
	if err := runner.Run(paths); err != nil {
		return err
	}
	if len(report.Tests) == 0 {
		return fmt.Errorf("no test's name matches --run %q", runner.Filter)
	}

	summary := fmt.Sprintf("%d passed, %d failed", report.Passed, report.Failed)
	err := a.print(out, report, func(t *table) { t.row(summary) })
	if err == nil && report.Failed > 0 {
		return cli.ErrReported
	}
	return err
}

func printTestResult(out io.Writer, result scripttest.Result) {
	verdict := "ok  "
	if !result.Passed {
		verdict = "FAIL"
	}
	heading := verdict + "  " + result.File
	if result.Name != "" {
		heading += fmt.Sprintf(":%d  %s", result.Line, result.Name)
	}
	if !result.Passed && result.Seed != 0 {
		heading += fmt.Sprintf(" (seed %d)", result.Seed)
	}
	text := printable(heading) + "\n"
	for _, message := range append(result.Log, result.Failures...) {
		for line := range strings.SplitSeq(message, "\n") {
			text += "      " + printable(strings.ReplaceAll(line, "\t", "  ")) + "\n"
		}
	}
	_, _ = io.WriteString(out, text) // printing the summary reports a failure
}
