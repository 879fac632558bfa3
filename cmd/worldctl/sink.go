package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/cli"
)

const (
	rebuildPoll = 100 * time.Millisecond
	// A follower shows the cursor from before the rebuild for this long.
	followerDelay = time.Second
	// A sink that has failed for this long is reported.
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
	var takeOver bool
	rebuild := &cobra.Command{
		Use:   "rebuild",
		Short: "Empty the SQL schema worldd, and wait until it has been filled again",
		Long: "Empty the SQL schema worldd, and wait until it has been filled again. History that the journal no longer\n" +
			"has is then gone from SQL too, unless you give --take-over. The schema worldd_vault, with the hibernated\n" +
			"accounts, is not touched.",
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			reply, err := s.call(ctx, "POST", "/v1/sink/rebuild", fmt.Appendf(nil, `{"take_over":%t}`, takeOver))
			if err == nil {
				reply, err = awaitSink(ctx, s, reply)
			}
			if err != nil {
				return err
			}
			return show(a, out, reply, func(t *table, s status) { printSink(t, s.Sink) })
		}),
	}
	rebuild.Flags().BoolVar(&takeOver, "take-over", false, "also if the schema has another world's or timeline's tables; keeps the history that is this world's past")
	group := &cobra.Command{Use: "sink", Short: "Work on the projection into Postgres"}
	group.AddCommand(rebuild)
	return group
}

// awaitSink returns the first status in which the sink has reached the seq of a rebuild's reply.
func awaitSink(ctx context.Context, s *server, reply []byte) ([]byte, error) {
	var goal status
	if err := json.Unmarshal(reply, &goal); err != nil {
		return nil, err
	}
	bar := newProgress()
	defer bar.finish()
	for began, healthy := time.Now(), time.Now(); ; time.Sleep(rebuildPoll) {
		var now status
		reply, err := s.call(ctx, "GET", "/v1/status?stale=true", nil)
		if err == nil {
			err = json.Unmarshal(reply, &now)
		}
		switch sink := now.Sink; {
		case err != nil:
			return nil, err
		case sink == nil:
			return nil, errors.New("the leader is filling the tables again, but this node has no --postgres, and cannot tell how far it is")
		case sink.Error != "" && time.Since(healthy) > rebuildPatience:
			return nil, fmt.Errorf("the sink will fill the tables once it can: %s", printable(sink.Error))
		case sink.Error != "" || sink.Seq == nil:
		case sink.State == "loading":
			healthy = time.Now()
			bar.update("loading the state", 0, 0)
		case *sink.Seq >= goal.Seq && (now.Role == "leader" || time.Since(began) > followerDelay):
			return reply, nil
		default:
			healthy = time.Now()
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
