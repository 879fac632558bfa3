package main

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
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
			req, err := http.NewRequestWithContext(ctx, "GET", s.url+"/readyz", nil)
			if err != nil {
				return err
			}
			resp, err := s.http.Do(req)
			if err != nil {
				return s.unreached(err)
			}
			defer resp.Body.Close()
			if resp.StatusCode == http.StatusServiceUnavailable {
				return fmt.Errorf("%s is not ready (%s): see its log, and worldctl cluster status", s.url, resp.Status)
			}
			if resp.StatusCode != http.StatusOK {
				return s.failure(resp)
			}
			return a.print(out, map[string]bool{"ready": true}, func(t *table) { t.row("ready") })
		}),
	}
}
