// Package serve is the command line of a worldd binary, and the life of its process.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/replay/raftconf"
)

const defaultHTTP = "127.0.0.1:7700"

type options struct {
	data, world, http              string
	checkpoints                    storage.CheckpointPolicy
	historyAge                     cli.Duration
	historySize                    cli.Size
	logLevel                       slog.Level
	trustClock                     time.Time
	logJSON                        bool
	game                           *sim.Rules
	postgresURL                    string
	postgres                       *postgres.DB
	hibernateAfter                 cli.Duration
	archive                        string
	archiveInterval, eraseInterval cli.Duration

	udp, advertise, advertiseWebSocket string
	udpGiven, guests, guestsGiven      bool
	playerBudget                       int

	raft, clusterKey string
	cluster          membership.Config

	metrics  string
	monitors net.Listener // on the address of --metrics, or nil

	supervisor *supervisor
	https      https
	provider   provider
}

// Command returns the worldd command for a game.
func Command(game *sim.Rules) *cobra.Command {
	o := options{game: game, checkpoints: storage.DefaultCheckpoints, historyAge: cli.Duration(90 * 24 * time.Hour), historySize: 16 << 30}
	o.hibernateAfter = cli.Duration(7 * 24 * time.Hour)
	o.eraseInterval = cli.Duration(7 * 24 * time.Hour)
	o.archiveInterval = cli.Duration(time.Minute)
	serve := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: "Run the server. Every flag has an environment variable: --data is WORLDD_DATA, and so on.\n" +
			"WORLDD_ADMIN_TOKEN replaces the token that the server would make.",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cli.FromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			o.udpGiven = cmd.Flags().Changed("udp") || os.Getenv("WORLDD_UDP") != ""
			o.guestsGiven = cmd.Flags().Changed("guests") || os.Getenv("WORLDD_GUESTS") != ""
			return cmp.Or(o.checkPlayers(), o.https.check(), o.provider.check(), o.check())
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			ctx, stop := cli.UntilSignal(ctx)
			defer stop()
			return o.run(ctx, out)
		}),
	}
	f := serve.Flags()
	f.StringVar(&o.data, "data", datadir.Default, "the data `directory`")
	f.StringVar(&o.world, "world", "", "the manifest `file` (default: the stored catalog; or the game's own, for a new world and when its version has risen)")
	f.StringVar(&o.http, "http", defaultHTTP, "the `address` of the API")
	f.StringVar(&o.metrics, "metrics", "", "a private `address` that serves /metrics with no token (default: only --http has them, and needs a token unless the server is private)")
	f.StringVar(&o.udp, "udp", defaultUDP, "the `address` on which it takes players")
	f.StringVar(&o.advertise, "advertise", "", "the `host` that tickets name, or HOST:PORT if the UDP port is mapped (default: that of --udp)")
	f.StringVar(&o.advertiseWebSocket, "advertise-websocket", "", "the WebSocket `URL` that tickets name, as behind a proxy (default: ws://HOST:PORT/connect, or wss:// with TLS, from --advertise and --http)")
	f.IntVar(&o.playerBudget, "player-budget", gateway.DefaultBudget, "the most `bytes` a second that a player is sent")
	f.BoolVar(&o.guests, "guests", false, "let anyone who reaches /play log in as a guest; =false for nobody (default: only this machine, and only if the server is not public)")
	f.StringVar(&o.postgresURL, "postgres", "", "a postgres:// `URL`, which turns on the SQL sink and moves hibernated accounts there")
	f.Var(&o.hibernateAfter, "hibernate-after", "hibernate an account that has not changed for this long; 0 for never")
	f.StringVar(&o.cluster.Name, "node", "", "this node's `name` in a cluster")
	f.StringVar(&o.raft, "raft", "", "the `address` on which it listens to the other nodes")
	f.Var(&o.cluster.Peers, "peers", "every node's address, this one's too: a=HOST:PORT,b=HOST:PORT,c=HOST:PORT")
	f.StringVar(&o.clusterKey, "cluster-key", "", "a `file` with a secret of 32 bytes or more, the same on all nodes")
	f.BoolVar(&o.cluster.Rebuild, "rebuild", false, "set this node's data aside, and copy the world from its peers")
	o.cluster.ElectionTimeout = membership.DefaultElectionTimeout
	f.Var((*cli.Duration)(&o.cluster.ElectionTimeout), "election-timeout", "how long nodes wait for a silent leader; at least 20 round trips")
	f.Uint64Var(&o.checkpoints.Events, "checkpoint-events", o.checkpoints.Events, "write a checkpoint after this `number` of events")
	f.Var((*cli.Duration)(&o.checkpoints.Interval), "checkpoint-interval", "write a checkpoint after this long, if anything has happened")
	f.IntVar(&o.checkpoints.Keep, "checkpoint-keep", o.checkpoints.Keep, "the `number` of checkpoints to keep")
	f.Var(&o.historyAge, "history-age", "prune history older than this; 0 for no limit")
	f.Var(&o.historySize, "history-size", "prune history beyond this size, its second copies included; 0 for no limit")
	f.StringVar(&o.archive, "archive", "", "a `directory` on another disk that gets the journal, compressed, so that a restore can reach any moment after a backup")
	f.Var(&o.archiveInterval, "archive-interval", "how often the archive is written")
	f.Var(&o.eraseInterval, "erase-interval", "how often the checkpoint store is rewritten without what has been deleted; 0 for never")
	f.TimeVar(&o.trustClock, "trust-clock", time.Time{}, []string{time.DateOnly}, "today's `date` (YYYY-MM-DD), to say that the system's clock is right and the world's is ahead; it has no effect on later days")
	f.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the `level` of the log: debug, info, warn or error")
	f.BoolVar(&o.logJSON, "log-json", false, "log in JSON")
	o.https.addFlags(f)
	o.provider.addFlags(f)
	root := &cobra.Command{Use: "worldd", Short: "worldd is a persistence-first world database"}
	root.AddCommand(serve)
	return root
}

func (o *options) check() (err error) {
	switch {
	case o.data == "":
		return errors.New("--data is empty")
	case o.checkpoints.Events == 0 || o.checkpoints.Interval == 0 || o.checkpoints.Keep < 1:
		return errors.New("--checkpoint-events, --checkpoint-interval and --checkpoint-keep must be above 0")
	case o.archiveInterval == 0:
		return errors.New("--archive-interval must be above 0")
	case strings.HasPrefix(givenToken(), api.TokenPrefix):
		return errors.New("WORLDD_ADMIN_TOKEN has a named token, which would become an admin's that cannot be revoked: unset it for the server")
	}
	err = o.checkCluster()
	if err == nil && o.postgresURL != "" {
		o.postgres, err = postgres.Open(o.postgresURL)
	}
	return err
}

func (o *options) checkCluster() error {
	c := &o.cluster
	switch {
	case c.Name == "" && o.raft == "" && len(c.Peers) == 0 && !c.Rebuild:
		return nil
	case c.Name == "" || o.raft == "" || o.clusterKey == "":
		return errors.New("a node of a cluster needs --node, --raft and --cluster-key")
	case len(c.Peers) > 0 && c.Peers[c.Name] == "":
		return fmt.Errorf("--peers %s does not have this node, %s", c.Peers, c.Name)
	case c.ElectionTimeout < 20*time.Millisecond:
		return errors.New("--election-timeout must be 20ms or more")
	}
	c.Address = cmp.Or(c.Peers[c.Name], o.raft)
	if err := raftconf.CheckAddress(c.Address); err != nil {
		return fmt.Errorf("--raft: %w; give this node's address in --peers", err)
	}
	return raftconf.CheckName(c.Name)
}

func (o *options) logger() *slog.Logger {
	level := &slog.HandlerOptions{Level: o.logLevel}
	if o.logJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, level))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, level))
}
