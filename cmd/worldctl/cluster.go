package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	clusterPoll = 100 * time.Millisecond
	changeTries = 3
)

type clusterStatus struct {
	Leader  string
	Members []member
}

type member struct {
	Node, Address, Hash, Format, Error string
	Seq                                int64 `json:"seq,string"`
	Voter, Joining, Ready, Diverged    bool
}

func (s clusterStatus) find(name string) (member, bool) {
	for _, m := range slices.Backward(s.Members) {
		if m.Node == name {
			return m, true
		}
	}
	return member{}, false
}

func (a *app) clusterCommand() *cobra.Command {
	status := &cobra.Command{
		Use:   "status",
		Short: "Show every node; fail if there is no leader, or a node's state differs",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			return a.awaitCluster(ctx, out, func(clusterStatus) (bool, error) { return true, nil })
		}),
	}
	group := &cobra.Command{Use: "cluster", Short: "See and change the nodes of a cluster"}
	group.AddCommand(status, a.clusterAddCommand(), a.clusterRemoveCommand(), a.clusterTransferCommand(), a.clusterRecoverCommand())
	return group
}

func (a *app) clusterNow(ctx context.Context) (s clusterStatus, reply []byte, err error) {
	reply, err = a.ask(ctx, "GET", "/v1/cluster", nil)
	if err == nil {
		err = json.Unmarshal(reply, &s)
	}
	return s, reply, err
}

// changeCluster asks for a change. An election, which the change itself may call, can cut
// the answer off. It then asks again, unless the cluster shows that the change was made.
func (a *app) changeCluster(ctx context.Context, change string, fields map[string]any, made func(clusterStatus) bool) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		_, err = a.ask(ctx, "POST", "/v1/cluster/"+change, body)
		failure, _ := errors.AsType[replyError](err)
		lost := failure.Code == "outcome_unknown"
		if err == nil || !lost && try == 1 { // a repeat can be refused because the first was made
			return err
		}
		time.Sleep(clusterPoll)
		if s, _, unseen := a.clusterNow(ctx); unseen == nil && made(s) {
			return nil
		} else if unseen != nil || !lost || try == changeTries {
			return err
		}
	}
}

// awaitCluster prints the cluster's status once done is true of it.
func (a *app) awaitCluster(ctx context.Context, out io.Writer, done func(clusterStatus) (bool, error)) error {
	for ; ; time.Sleep(clusterPoll) {
		s, reply, err := a.clusterNow(ctx)
		if err != nil {
			return err
		}
		finished, err := done(s)
		if err != nil {
			return err
		}
		if !finished {
			continue
		}
		err = show(a, out, reply, printCluster)
		if err == nil && (s.Leader == "" || slices.ContainsFunc(s.Members, func(m member) bool { return m.Diverged })) {
			err = cli.ErrReported
		}
		return err
	}
}

func printCluster(t *table, s clusterStatus) {
	t.row("NODE", "ADDRESS", "ROLE", "SEQ", "HASH", "FORMAT", "STATE")
	for _, m := range s.Members {
		role := "replica"
		state := "ready"
		switch {
		case m.Node == s.Leader:
			role = "leader"
		case m.Voter:
			role = "follower"
		case m.Joining:
			role = "joining"
		}
		switch {
		case m.Error != "":
			t.row(m.Node, m.Address, role, "-", "-", "-", "unreachable: "+m.Error)
			continue
		case m.Diverged:
			state = "DIVERGED from the leader"
		case !m.Ready:
			state = "not ready"
		}
		t.row(m.Node, m.Address, role, m.Seq, fmt.Sprintf("%.12s", m.Hash), m.Format, state)
	}
	if s.Leader == "" {
		t.row("There is no leader: a majority of the voters must be running and connected.")
	}
}

func (a *app) clusterAddCommand() *cobra.Command {
	var replica bool
	var peer raftconf.Peers
	cmd := &cobra.Command{
		Use:   "add NAME=HOST:PORT",
		Short: "Add a running node, and wait until it has caught up",
		Long: "Add a node that is running on an empty data directory, with the cluster's key. It votes once it has\n" +
			"caught up. For a member, a new address keeps its role; the same address makes it a voter or a replica.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 2 {
				args = []string{args[0] + "=" + args[1]}
			}
			if err := peer.Set(cmp.Or(args...)); err != nil || len(args) == 1 && len(peer) == 1 {
				return err
			}
			return errors.New("give one node, as NAME=HOST:PORT")
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			name := peer.Names()[0]
			bar := newProgress()
			answered := time.Now()
			defer bar.finish()
			repeat := func(clusterStatus) bool { return false } // adding twice does no harm
			if err := a.changeCluster(ctx, "add", map[string]any{"node": name, "address": peer[name], "replica": replica}, repeat); err != nil {
				return err
			}
			time.Sleep(clusterPoll) // a follower that is asked may not have the change yet
			return a.awaitCluster(ctx, out, func(s clusterStatus) (bool, error) {
				m, listed := s.find(name)
				leader, _ := s.find(s.Leader)
				if listed && m.Error == "" {
					answered = time.Now()
				} else if time.Since(answered) > replyTimeout {
					return false, fmt.Errorf("%s has been added, but no longer answers: see its log, or remove it", name)
				}
				bar.update("catching up", m.Seq, leader.Seq)
				if m.Ready && !m.Joining && m.Address == peer[name] && s.Leader != "" {
					bar.finish()
					return true, nil
				}
				return false, nil
			})
		}),
	}
	cmd.Flags().BoolVar(&replica, "replica", false, "the node serves requests, and never votes or leads")
	return cmd
}

func (a *app) clusterRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a node out of the cluster; if it is running, it stops",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			gone := func(s clusterStatus) bool {
				_, listed := s.find(args[0])
				return !listed
			}
			if err := a.changeCluster(ctx, "remove", map[string]any{"node": args[0]}, gone); err != nil {
				return err
			}
			reply := fmt.Appendf(nil, "{\"removed\":%q}\n", args[0])
			return show(a, out, reply, func(t *table, _ struct{}) { t.row("Removed " + args[0] + ".") })
		}),
	}
}

func (a *app) clusterTransferCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "transfer [NAME]",
		Short: "Hand leadership to a voter; by default the one that is furthest on",
		Args:  cobra.MaximumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, args []string) error {
			// On a busy machine another voter can win the election.
			for try := 1; ; try++ {
				if err := a.transfer(ctx, out, cmp.Or(args...)); !errors.Is(err, errOtherLeader) || try == changeTries {
					return err
				}
			}
		}),
	}
}

var errOtherLeader = errors.New("the election did not go as asked")

func (a *app) transfer(ctx context.Context, out io.Writer, name string) error {
	before, _, err := a.clusterNow(ctx)
	if err != nil {
		return err
	}
	moved := func(s clusterStatus) bool { return s.Leader != before.Leader }
	if err := a.changeCluster(ctx, "transfer", map[string]any{"node": name}, moved); err != nil {
		return err
	}
	deadline := time.Now().Add(5 * time.Second)
	return a.awaitCluster(ctx, out, func(s clusterStatus) (bool, error) {
		if leader, _ := s.find(cmp.Or(name, s.Leader)); leader.Ready && leader.Node == s.Leader && (name != "" || moved(s)) {
			return true, nil
		}
		if time.Now().After(deadline) {
			return false, fmt.Errorf("%w: the leader is %s", errOtherLeader, cmp.Or(s.Leader, "nobody"))
		}
		return false, nil
	})
}

const survivorStatement = `Recovered from one survivor, as a single node on a new timeline.
MAY BE LOST: whatever the other nodes acknowledged after seq %d, which this node had not received.
MAY BE EXTRA: %s.
Keep the old nodes stopped. Start the server with: worldd serve --data %s`

func extraEvents(r recovery.Report) string {
	if r.Unconfirmed == 0 {
		return "nothing"
	}
	return fmt.Sprintf(`the last %d events were on this node's disk, but not known to be committed. Their callers may have been told "outcome_unknown"; a retry with the same key finds them`, r.Unconfirmed)
}

func (a *app) clusterRecoverCommand() *cobra.Command {
	req := recovery.Request{KeepUnconfirmed: true}
	cmd := &cobra.Command{
		Use:   "recover --data SURVIVOR --into NEW",
		Short: "Make a new world from a survivor, when the majority is lost for good (offline)",
		Long: "Make a new world from all that one stopped node has, when the majority of the voters is lost for good.\n" +
			"With several survivors, compare them with --dry-run, and take the one with the highest term, then the highest seq.",
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if req.Into == "" && !req.DryRun {
				return errors.New("give --into NEW, or --dry-run")
			}
			return nil
		},
		RunE: cli.Action(func(_ context.Context, out io.Writer, _ []string) error {
			return a.recover(out, req, func(r recovery.Report) string { return fmt.Sprintf(survivorStatement, r.Seq, extraEvents(r), req.Into) })
		}),
	}
	cmd.Flags().StringVar(&req.Into, "into", "", "the new `directory`")
	a.intoFlags(cmd, &req)
	archiveFlag(cmd)
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "report, and change nothing")
	return cmd
}
