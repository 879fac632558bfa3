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
	"github.com/worlddb/worldd/internal/httpcall"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	clusterPoll = 100 * time.Millisecond
	// changeTries bounds the attempts at a change of the cluster.
	changeTries = 3
	// transferTimeout is how long a transfer waits for the new leader.
	transferTimeout = 5 * time.Second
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
	group.AddCommand(status, a.clusterAddCommand(), a.clusterRemoveCommand(), a.clusterTransferCommand(),
		a.clusterRecoverCommand())
	return group
}

// readCluster returns the cluster's status, both decoded and as the server sent it.
func (a *app) readCluster(ctx context.Context) (s clusterStatus, reply []byte, err error) {
	reply, err = a.call(ctx, "GET", "/v1/cluster", nil)
	if err != nil {
		return s, nil, err
	}
	err = json.Unmarshal(reply, &s)
	return s, reply, err
}

// changeCluster asks for a change of the cluster. An election, which the change itself may cause, can cut the answer
// off. It then asks again, unless isMade finds the change in the cluster's status.
func (a *app) changeCluster(
	ctx context.Context, change string, fields map[string]any, isMade func(clusterStatus) bool,
) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		_, err = a.call(ctx, "POST", "/v1/cluster/"+change, body)
		answerLost := errorCode(err) == httpcall.CodeOutcomeUnknown
		// Only the first refusal is final. A repeat can be refused because an earlier try succeeded.
		if err == nil || (!answerLost && try == 1) {
			return err
		}

		time.Sleep(clusterPoll)
		status, _, statusErr := a.readCluster(ctx)
		if statusErr == nil && isMade(status) {
			return nil
		}
		if statusErr != nil || !answerLost || try == changeTries {
			return err
		}
	}
}

// awaitCluster polls the cluster's status until done returns true, and prints that status. It fails if there is no
// leader or a member has diverged.
func (a *app) awaitCluster(ctx context.Context, out io.Writer, done func(clusterStatus) (bool, error)) error {
	for ; ; time.Sleep(clusterPoll) {
		s, reply, err := a.readCluster(ctx)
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
		err = printReply(a, out, reply, printCluster)
		hasDiverged := slices.ContainsFunc(s.Members, func(m member) bool { return m.Diverged })
		if err == nil && (s.Leader == "" || hasDiverged) {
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
			if err := peer.Set(cmp.Or(args...)); err != nil {
				return err
			}
			if len(args) != 1 || len(peer) != 1 {
				return errors.New("give one node, as NAME=HOST:PORT")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			name := peer.Names()[0]
			return a.addNode(ctx, out, name, peer[name], replica)
		}),
	}
	cmd.Flags().BoolVar(&replica, "replica", false, "the node serves requests, and never votes or leads")
	return cmd
}

// addNode adds a node to the cluster, and waits until it has caught up.
func (a *app) addNode(ctx context.Context, out io.Writer, name, address string, replica bool) error {
	bar := newProgress()
	defer bar.finish()
	lastAnswer := time.Now()

	fields := map[string]any{"node": name, "address": address, "replica": replica}
	alwaysRepeat := func(clusterStatus) bool { return false } // adding twice does no harm
	if err := a.changeCluster(ctx, "add", fields, alwaysRepeat); err != nil {
		return err
	}

	time.Sleep(clusterPoll) // the node that is asked may be a follower that does not have the change yet
	return a.awaitCluster(ctx, out, func(s clusterStatus) (bool, error) {
		added, listed := s.find(name)
		leader, _ := s.find(s.Leader)
		if listed && added.Error == "" {
			lastAnswer = time.Now()
		} else if time.Since(lastAnswer) > replyTimeout {
			return false, fmt.Errorf("%s has been added, but no longer answers: see its log, or remove it", name)
		}
		bar.update("catching up", added.Seq, leader.Seq)
		caughtUp := added.Ready && !added.Joining && added.Address == address
		if !caughtUp || s.Leader == "" {
			return false, nil
		}
		bar.finish()
		return true, nil
	})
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
			return printReply(a, out, reply, func(t *table, _ struct{}) { t.row("Removed " + args[0] + ".") })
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
				err := a.transferLeadership(ctx, out, cmp.Or(args...))
				if !errors.Is(err, errOtherLeader) || try == changeTries {
					return err
				}
			}
		}),
	}
}

var errOtherLeader = errors.New("the election did not go as asked")

// transferLeadership makes one attempt to hand leadership to the named voter, or to any other if name is empty.
func (a *app) transferLeadership(ctx context.Context, out io.Writer, name string) error {
	before, _, err := a.readCluster(ctx)
	if err != nil {
		return err
	}
	moved := func(s clusterStatus) bool { return s.Leader != before.Leader }
	if err := a.changeCluster(ctx, "transfer", map[string]any{"node": name}, moved); err != nil {
		return err
	}
	deadline := time.Now().Add(transferTimeout)
	return a.awaitCluster(ctx, out, func(s clusterStatus) (bool, error) {
		wanted, _ := s.find(cmp.Or(name, s.Leader))
		leads := wanted.Ready && wanted.Node == s.Leader
		if leads && (name != "" || moved(s)) {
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

// extraEvents describes the recovered events that may never have been committed.
func extraEvents(r recovery.Report) string {
	if r.Unconfirmed == 0 {
		return "nothing"
	}
	return fmt.Sprintf(`the last %d events were on this node's disk, but not known to be committed. `+
		`Their callers may have been told "outcome_unknown"; a retry with the same key finds them`, r.Unconfirmed)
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
			return a.recover(out, req, func(r recovery.Report) string {
				return fmt.Sprintf(survivorStatement, r.Seq, extraEvents(r), req.Into)
			})
		}),
	}
	cmd.Flags().StringVar(&req.Into, "into", "", "the new `directory`")
	a.intoFlags(cmd, &req)
	archiveFlag(cmd)
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "report, and change nothing")
	return cmd
}
