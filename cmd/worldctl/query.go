package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

// gameQuery is the body of POST /v1/query/{name}.
type gameQuery struct {
	As   string          `json:"as,omitempty"`
	Args json.RawMessage `json:"args,omitempty"`
}

// gameQueryCommand returns "worldctl query", which runs one of the game's queries.
func (a *app) gameQueryCommand() *cobra.Command {
	var query gameQuery
	cmd := &cobra.Command{
		Use:   "query NAME [ARGS]",
		Short: "Run one of the game's queries, and print its value",
		Long: "Run one of the game's queries, and print its value as JSON. ARGS is JSON too. A query changes nothing.\n\n" +
			"For the rows of a table, use worldctl table query.",
		Example: `  worldctl query standing --as alice '{"season": "spring"}'`,
		Args: cobra.MatchAll(cobra.RangeArgs(1, 2), func(cmd *cobra.Command, args []string) error {
			if args[0] == "" {
				return errors.New("the query's name is empty")
			}
			if cmd.Flags().Changed("as") && query.As == "" {
				return errors.New("--as is empty")
			}
			if len(args) == 1 {
				return nil
			}
			if err := json.Unmarshal([]byte(args[1]), &query.Args); err != nil {
				return fmt.Errorf(`ARGS must be JSON, such as '{"season": "spring"}': %w`, err)
			}
			return nil
		}),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			return a.runGameQuery(ctx, out, args[0], query)
		}),
	}
	cmd.Flags().StringVar(&query.As, "as", "", "run it for this `account`")
	return cmd
}

func (a *app) runGameQuery(ctx context.Context, out io.Writer, name string, query gameQuery) error {
	var body bytes.Buffer
	if err := printJSON(&body, query); err != nil {
		return err
	}
	// Without escapes, the names "." and ".." would be resolved as relative paths.
	path := "/v1/query/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
	reply, err := a.call(ctx, "POST", path, body.Bytes())
	if err != nil {
		return err
	}
	return printReply(a, out, reply, func(t *table, answer struct{ Value json.RawMessage }) {
		var indented bytes.Buffer
		_ = json.Indent(&indented, answer.Value, "", "  ") // the reply has been parsed
		for line := range strings.SplitSeq(indented.String(), "\n") {
			t.row(line)
		}
	})
}
