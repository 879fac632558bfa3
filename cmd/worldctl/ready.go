package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/httpcall"
)

func (a *app) readyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ready",
		Short: "Exit 0 if the running server can serve reads and get writes committed, as a health check",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			if err := s.checkReady(ctx); err != nil {
				return err
			}
			return a.print(out, map[string]bool{"ready": true}, func(t *table) { t.row("ready") })
		}),
	}
}

// checkReady asks /readyz, which needs no token.
func (s *server) checkReady(ctx context.Context) error {
	resp, err := s.send(ctx, "", httpcall.Request{Method: "GET", Path: "/readyz"})
	if err == nil {
		_ = resp.Body.Close() // only the status matters
		return nil
	}
	if failure, ok := errors.AsType[*httpcall.Error](err); ok && failure.Status == http.StatusServiceUnavailable {
		return fmt.Errorf("%s is not ready (%s): see its log, and worldctl cluster status", s.url, failure.StatusText)
	}
	return s.explain(err)
}
