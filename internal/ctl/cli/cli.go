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

// ErrReported makes a command exit with code 1 without a message, because it has already printed why it failed.
var ErrReported = errors.New("failed")

// failure wraps an error from a command's work. Any other error is a usage error.
type failure struct{ error }

// Action wraps a command's work as a cobra RunE function. An error from the work gives exit code 1.
func Action(work func(ctx context.Context, out io.Writer, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := work(cmd.Context(), cmd.OutOrStdout(), args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// Run runs the command line and returns the exit code. If onFailure is set, it is called with an error from a
// command's work once that has been printed.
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

// hidePasswords returns an error's text without any Postgres URL that may hold a password. A URL that was typed in
// the wrong place ends up quoted in the error.
func hidePasswords(err error) string {
	return postgresURL.ReplaceAllStringFunc(err.Error(), func(url string) string {
		if strings.Contains(url, "USER:PASSWORD@") { // our own example
			return url
		}
		return "postgres://..."
	})
}

// requireSubcommands makes it a usage error to run a group of commands by itself. Cobra would exit with 0.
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

// FromEnvironment sets each flag that was not given from its environment variable, such as WORLDD_TLS_CA for
// --tls-ca. If names are given, it sets only those flags.
func FromEnvironment(flags *pflag.FlagSet, names ...string) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		variable := "WORLDD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		value := os.Getenv(variable)
		isSelected := len(names) == 0 || slices.Contains(names, f.Name)
		if value == "" || f.Changed || !isSelected {
			return
		}
		if setErr := f.Value.Set(value); setErr != nil {
			err = errors.Join(err, fmt.Errorf("%s=%q: %w", variable, value, setErr))
		}
	})
	return err
}

// ReadFile reads the file that a user named, or standard input for "-". It fails if there are more than maxBytes.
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
