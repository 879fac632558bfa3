package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/httpcall"
)

// status is the server's status, with the fields that client.Status lacks.
type status struct {
	client.Status
	Ready, Diverged                        bool
	Lifecycle, Entities, Instances, Timers string
	Zones                                  []struct {
		Name, Entities, Players string
		Awake                   bool
	}
	Steps        []struct{ Name, State, Visited, Total string }
	JournalBytes cli.Size `json:"journal_bytes,string"`
	Checkpoint   *checkpoint
	Sink         *sinkStatus
	Deployment   *deployment
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the running server's status",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			reply, err := a.call(ctx, "GET", "/v1/status", nil)
			if errorCode(err) == httpcall.CodeUnavailable {
				// There is no leader. The node's own view still helps, and it says that the node is not ready.
				reply, err = a.call(ctx, "GET", "/v1/status?stale=true", nil)
			}
			if err != nil {
				return err
			}
			return printReply(a, out, reply, printStatus)
		}),
	}
}

func printStatus(t *table, s status) {
	role := s.Role
	if !s.Ready {
		role += ", not ready"
	}
	if s.Lifecycle != "running" {
		role += ", " + s.Lifecycle
	}
	if s.Diverged {
		role += ", DIVERGED from the leader"
	}
	t.row("node", s.Node+" ("+role+")")
	for _, alarm := range s.Alarms {
		t.row("ALARM", alarm.Code+": "+alarm.Message)
	}
	// A node of release 1, as in the middle of an upgrade, reports neither alarms nor storage.
	reportsStorage := !s.HistorySince.IsZero()
	if len(s.Alarms) == 0 && reportsStorage {
		t.row("alarms", "none")
	}

	t.row("world", s.World)
	if d := s.Deployment; d != nil {
		t.row("deployment", fmt.Sprintf("%s, by %s at %s", d, d.Actor, d.At.Format(time.RFC3339)))
	}
	t.row("timeline", s.Timeline)
	t.row("seq", s.Seq)
	t.row("hash", s.Hash)
	t.row("accounts", s.Accounts.Awake+s.Accounts.Hibernated)
	if n := s.Accounts; n.Hibernated > 0 {
		t.row("hibernated", fmt.Sprintf("%d, of which %d in Postgres", n.Hibernated, n.InPostgres))
	}
	t.row("supply", formatAmounts(s.Supply))
	printZones(t, s)
	printSteps(t, s)
	if reportsStorage {
		t.row("history", "since "+s.HistorySince.Format(time.RFC3339))
		t.row("journal", fmt.Sprintf("%s, since %s", s.JournalBytes, s.JournalSince.Format(time.RFC3339)))
		t.row("disk", cli.Size(s.DiskFreeBytes).String()+" free")
	}
	if s.Checkpoint != nil {
		t.row("checkpoint", s.Checkpoint.Checkpoint+" at seq "+s.Checkpoint.Seq)
	}
	if s.Sink != nil {
		printSink(t, s.Sink)
	}
}

func printZones(t *table, s status) {
	if len(s.Zones) > 0 || s.Timers != "0" {
		t.row("play", fmt.Sprintf("tick %d; %d players, %s entities, %s instances, %s timers", s.Tick, s.Players,
			s.Entities, s.Instances, s.Timers))
	}
	for _, z := range s.Zones {
		state := "asleep"
		if z.Awake {
			state = "awake"
		}
		t.row("zone", fmt.Sprintf("%s: %s, %s players, %s entities", z.Name, state, z.Players, z.Entities))
	}
}

// printSteps counts the deploy steps that are done, and lists the others.
func printSteps(t *table, s status) {
	done := 0
	for _, step := range s.Steps {
		switch {
		case step.State == "done":
			done++
		case step.Total == "":
			t.row("step", step.Name+": "+step.State)
		default:
			t.row("step", fmt.Sprintf("%s: %s, %s of %s visited", step.Name, step.State, step.Visited, step.Total))
		}
	}
	if done > 0 {
		t.row("steps", fmt.Sprintf("%d done", done))
	}
}
