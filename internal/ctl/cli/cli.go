// Package cli holds the command-line conventions that worldd and worldctl share.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// ErrReported fails a command that has printed why already.
var ErrReported = errors.New("failed")

// failure is an error from a command's work. Any other error is one of usage.
type failure struct{ error }

// Action makes a command's RunE of its work, whose errors give exit code 1.
func Action(work func(ctx context.Context, out io.Writer, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := work(cmd.Context(), cmd.OutOrStdout(), args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// Run runs a command line and returns the exit code. It tells onFailure, if set, of an error that it prints.
func Run(root *cobra.Command, onFailure func(error)) int {
	root.SilenceErrors = true
	root.SilenceUsage = true
	if build, known := debug.ReadBuildInfo(); known {
		root.Version = build.Main.Version
	}
	requireSubcommands(root)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	failed, isFailure := errors.AsType[failure](err)
	if !isFailure {
		fmt.Fprintf(os.Stderr, "%s: %v\nSee '%s --help'.\n", root.Name(), hidePasswords(err), cmd.CommandPath())
		return exitUsage
	}
	if !errors.Is(failed.error, ErrReported) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), hidePasswords(err))
		if onFailure != nil {
			onFailure(failed.error)
		}
	}
	return exitFailed
}

var postgresURL = regexp.MustCompile(`(postgres(?:ql)?:/+)[^\s"]*(?:@|password=)[^\s"]*`)

// hidePasswords is for a URL that was typed in the wrong place, which the error then quotes.
func hidePasswords(err error) string {
	return postgresURL.ReplaceAllStringFunc(err.Error(), func(url string) string {
		if strings.Contains(url, "USER:PASSWORD@") { // our own example
			return url
		}
		return "postgres://..."
	})
}

// requireSubcommands makes a group that is run by itself a usage error, where cobra would exit 0.
func requireSubcommands(cmd *cobra.Command) {
	if !cmd.HasSubCommands() {
		return
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
		requireSubcommands(sub)
	}
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		return fmt.Errorf("give a command: %s", strings.Join(names, ", "))
	}
}

// UntilSignal returns a context that SIGINT or SIGTERM ends. A second signal kills the process.
func UntilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// FromEnvironment sets each flag that was not given from its WORLDD_ variable. With names, it sets only those.
func FromEnvironment(flags *pflag.FlagSet, names ...string) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		variable := "WORLDD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || f.Changed || len(names) > 0 && !slices.Contains(names, f.Name) {
			return
		}
		if setErr := f.Value.Set(value); setErr != nil {
			err = errors.Join(err, fmt.Errorf("%s=%q: %w", variable, value, setErr))
		}
	})
	return err
}

// ReadFile reads a file that a user named, or standard input for "-", up to a limit.
func ReadFile(path string, maxBytes int64) ([]byte, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		f, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
	}
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if int64(len(data)) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %s", path, Size(maxBytes))
	}
	return data, err
}
