package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

const (
	rebuildPoll = 100 * time.Millisecond
	// followerDelay is how long a follower may still show the sink's cursor from before the rebuild.
	followerDelay = time.Second
	// rebuildPatience is how long the sink may keep failing before the command reports it.
	rebuildPatience = 5 * time.Second
)

type sinkStatus struct {
	State, Error string
	Seq          *uint64 `json:"seq,string"`
	LagEvents    uint64  `json:"lag_events,string"`
	LagSeconds   float64 `json:"lag_seconds"`
	LostAccounts string  `json:"lost_accounts"`
	Gaps         []struct {
		First string `json:"first_seq"`
		Last  string `json:"last_seq"`
	}
}

func (a *app) sinkCommand() *cobra.Command {
	var takeOver, discardHistory bool
	rebuild := &cobra.Command{
		Use:   "rebuild",
		Short: "Load the SQL schema worldd again, and wait until it is whole",
		Long: "Load the SQL schema worldd again, and wait until it is whole. History that only SQL has is kept.\n" +
			"The hibernated accounts in the schema worldd_vault are not touched.",
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			body := fmt.Appendf(nil, `{"take_over":%t,"discard_history":%t}`, takeOver, discardHistory)
			reply, err := s.call(ctx, "POST", "/v1/sink/rebuild", body)
			if err != nil {
				return err
			}
			reply, err = awaitSink(ctx, s, reply)
			if err != nil {
				return err
			}
			return printReply(a, out, reply, func(t *table, s status) { printSink(t, s.Sink) })
		}),
	}
	rebuild.Flags().BoolVar(&takeOver, "take-over", false,
		"hand over a database that is refused; history that is not this world's past moves to worldd.abandoned_*")
	rebuild.Flags().BoolVar(&discardHistory, "discard-history", false,
		"also delete the history that only SQL has, abandoned history too")
	group := &cobra.Command{Use: "sink", Short: "Work on the projection into Postgres"}
	group.AddCommand(rebuild)
	return group
}

// awaitSink polls the server's status until the sink has reached the seq in the reply to a rebuild, and returns that
// status.
func awaitSink(ctx context.Context, s *server, reply []byte) ([]byte, error) {
	var goal status
	if err := json.Unmarshal(reply, &goal); err != nil {
		return nil, err
	}
	bar := newProgress()
	defer bar.finish()

	began := time.Now()
	lastHealthy := began
	for ; ; time.Sleep(rebuildPoll) {
		reply, err := s.call(ctx, "GET", "/v1/status?stale=true", nil)
		if err != nil {
			return nil, err
		}
		var now status
		if err := json.Unmarshal(reply, &now); err != nil {
			return nil, err
		}
		switch sink := now.Sink; {
		case sink == nil:
			return nil, errors.New("the leader is filling the tables again, but this node has no --postgres, " +
				"and cannot tell how far it is")
		case sink.Error != "" && time.Since(lastHealthy) > rebuildPatience:
			return nil, fmt.Errorf("the sink will fill the tables once it can: %s", printable(sink.Error))
		case sink.Error != "" || sink.Seq == nil:
			// Keep waiting.
		case sink.State == "loading":
			lastHealthy = time.Now()
			bar.update("loading the state", 0, 0)
		case *sink.Seq >= goal.Seq && (now.Role == "leader" || time.Since(began) > followerDelay):
			return reply, nil
		default:
			lastHealthy = time.Now()
			bar.update("filling the tables", int64(*sink.Seq), int64(goal.Seq))
		}
	}
}

func printSink(t *table, s *sinkStatus) {
	if s.Seq == nil {
		t.row("sink", s.State)
	} else {
		t.row("sink", fmt.Sprintf("%s, at seq %d; lag %d events, %.1f s", s.State, *s.Seq, s.LagEvents, s.LagSeconds))
	}
	if s.Error != "" {
		t.row("sink error", s.Error)
	}
	if s.LostAccounts != "" {
		t.row("sink lacks", "what "+s.LostAccounts+" accounts hold, whose blobs are damaged: see worldd.lost_accounts")
	}
	for _, gap := range s.Gaps {
		t.row("sink lacks", "the history of seq "+gap.First+" to "+gap.Last)
	}
}
