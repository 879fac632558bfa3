package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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

const (
	defaultHTTP        = "127.0.0.1:7700"
	minElectionTimeout = 20 * time.Millisecond
)

// options holds the game and the flags of worldd serve. Each flag's help text says what its field means.
type options struct {
	game *sim.Rules

	dataDir        string
	manifestPath   string
	watch          bool
	httpAddress    string
	metricsAddress string
	trustClock     time.Time
	logLevel       slog.Level
	logJSON        bool
	https          httpsOptions

	udpAddress         string
	advertise          string
	advertiseWebSocket string
	playerBudget       int
	guests             bool
	// These tell a value that the operator gave from the same value as a default.
	udpGiven, guestsGiven bool
	provider              identityProvider

	raftAddress    string
	clusterKeyPath string
	cluster        membership.Config

	checkpoints     storage.CheckpointPolicy
	historyAge      cli.Duration
	historySize     cli.Size
	archiveDir      string
	archiveInterval cli.Duration
	eraseInterval   cli.Duration
	hibernateAfter  cli.Duration
	postgresURL     string
	postgres        *postgres.DB // opened by check, or nil
}

func defaultOptions(game *sim.Rules) *options {
	const day = 24 * time.Hour
	return &options{
		game:            game,
		cluster:         membership.Config{ElectionTimeout: membership.DefaultElectionTimeout},
		checkpoints:     storage.DefaultCheckpoints,
		historyAge:      cli.Duration(90 * day),
		historySize:     16 << 30,
		archiveInterval: cli.Duration(time.Minute),
		eraseInterval:   cli.Duration(7 * day),
		hibernateAfter:  cli.Duration(7 * day),
	}
}

// Command returns the worldd command for a game. Its one subcommand is serve.
func Command(game *sim.Rules) *cobra.Command {
	o := defaultOptions(game)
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
	flags := serve.Flags()
	o.addGeneralFlags(flags)
	o.addPlayerFlags(flags)
	o.addClusterFlags(flags)
	o.addStorageFlags(flags)
	o.https.addFlags(flags)
	o.provider.addFlags(flags)

	root := &cobra.Command{Use: "worldd", Short: "worldd is a persistence-first world database"}
	root.AddCommand(serve)
	return root
}

func (o *options) addGeneralFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.dataDir, "data", datadir.Default, "the data `directory`")
	flags.StringVar(&o.manifestPath, "world", "", "the manifest `file` "+
		"(default: the stored catalog; or the game's own, for a new world and when its version has risen)")
	flags.BoolVar(&o.watch, "watch", false, "for development: deploy --world whenever one of its files is saved, "+
		"and check that scripts keep no state outside the world")
	flags.StringVar(&o.httpAddress, "http", defaultHTTP, "the `address` of the API")
	flags.StringVar(&o.metricsAddress, "metrics", "", "a private `address` that serves /metrics with no token "+
		"(default: only --http has them, and needs a token unless the server is private)")
	flags.TimeVar(&o.trustClock, "trust-clock", time.Time{}, []string{time.DateOnly},
		"today's `date` (YYYY-MM-DD), to say that the system's clock is right and the world's is ahead; "+
			"it has no effect on later days")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the `level` of the log: debug, info, warn or error")
	flags.BoolVar(&o.logJSON, "log-json", false, "log in JSON")
}

func (o *options) addPlayerFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.udpAddress, "udp", defaultUDP, "the `address` on which it takes players")
	flags.StringVar(&o.advertise, "advertise", "",
		"the `host` that tickets name, or HOST:PORT if the UDP port is mapped (default: that of --udp)")
	flags.StringVar(&o.advertiseWebSocket, "advertise-websocket", "",
		"the WebSocket `URL` that tickets name, as behind a proxy "+
			"(default: ws://HOST:PORT/connect, or wss:// with TLS, from --advertise and --http)")
	flags.IntVar(&o.playerBudget, "player-budget", gateway.DefaultBudget,
		"the most `bytes` a second that a player is sent")
	flags.BoolVar(&o.guests, "guests", false, "let anyone who reaches /play log in as a guest; =false for nobody "+
		"(default: only this machine, and only if the server is not public)")
}

func (o *options) addClusterFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.cluster.Name, "node", "", "this node's `name` in a cluster")
	flags.StringVar(&o.raftAddress, "raft", "", "the `address` on which it listens to the other nodes")
	flags.Var(&o.cluster.Peers, "peers", "every node's address, this one's too: a=HOST:PORT,b=HOST:PORT,c=HOST:PORT")
	flags.StringVar(&o.clusterKeyPath, "cluster-key", "",
		"a `file` with a secret of 32 bytes or more, the same on all nodes")
	flags.BoolVar(&o.cluster.Rebuild, "rebuild", false, "set this node's data aside, and copy the world from its peers")
	flags.Var((*cli.Duration)(&o.cluster.ElectionTimeout), "election-timeout",
		"how long nodes wait for a silent leader; at least 20 round trips")
}

func (o *options) addStorageFlags(flags *pflag.FlagSet) {
	flags.Uint64Var(&o.checkpoints.Events, "checkpoint-events", o.checkpoints.Events,
		"write a checkpoint after this `number` of events")
	flags.Var((*cli.Duration)(&o.checkpoints.Interval), "checkpoint-interval",
		"write a checkpoint after this long, if anything has happened")
	flags.IntVar(&o.checkpoints.Keep, "checkpoint-keep", o.checkpoints.Keep, "the `number` of checkpoints to keep")
	flags.Var(&o.historyAge, "history-age", "prune history older than this; 0 for no limit")
	flags.Var(&o.historySize, "history-size",
		"prune history beyond this size, its second copies included; 0 for no limit")
	flags.StringVar(&o.archiveDir, "archive", "", "a `directory` on another disk that gets the journal, compressed, "+
		"so that a restore can reach any moment after a backup")
	flags.Var(&o.archiveInterval, "archive-interval", "how often the archive is written")
	flags.Var(&o.eraseInterval, "erase-interval",
		"how often the checkpoint store is rewritten without what has been deleted; 0 for never")
	flags.StringVar(&o.postgresURL, "postgres", "",
		"a postgres:// `URL`, which turns on the SQL sink and moves hibernated accounts there")
	flags.Var(&o.hibernateAfter, "hibernate-after",
		"hibernate an account that has not changed for this long; 0 for never")
}

// check validates the flags for storage and for the cluster, and opens o.postgres if --postgres is given.
func (o *options) check() (err error) {
	switch {
	case o.dataDir == "":
		return errors.New("--data is empty")
	case o.watch && (o.manifestPath == "" || o.manifestPath == "-"):
		return errors.New("--watch needs the manifest's file: give --world FILE")
	case o.watch && o.cluster.Name != "":
		return errors.New("--watch is for developing on a single node: change a cluster with worldctl deploy")
	case o.checkpoints.Events == 0 || o.checkpoints.Interval == 0 || o.checkpoints.Keep < 1:
		return errors.New("--checkpoint-events, --checkpoint-interval and --checkpoint-keep must be above 0")
	case o.archiveInterval == 0:
		return errors.New("--archive-interval must be above 0")
	case strings.HasPrefix(adminTokenFromEnv(), api.TokenPrefix):
		return errors.New("WORLDD_ADMIN_TOKEN has a named token, which would become an admin's that cannot be revoked: " +
			"unset it for the server")
	}
	if err := o.checkCluster(); err != nil {
		return err
	}
	if o.postgresURL != "" {
		o.postgres, err = postgres.Open(o.postgresURL)
	}
	return err
}

// checkCluster validates the cluster's flags, and sets the address at which the other nodes reach this one.
func (o *options) checkCluster() error {
	cluster := &o.cluster
	hasPeers := len(cluster.Peers) > 0
	isNamed := cluster.Name != ""
	isClustered := isNamed || hasPeers || o.raftAddress != "" || cluster.Rebuild
	switch {
	case !isClustered:
		return nil
	case !isNamed || o.raftAddress == "" || o.clusterKeyPath == "":
		return errors.New("a node of a cluster needs --node, --raft and --cluster-key")
	case hasPeers && cluster.Peers[cluster.Name] == "":
		return fmt.Errorf("--peers %s does not have this node, %s", cluster.Peers, cluster.Name)
	case cluster.ElectionTimeout < minElectionTimeout:
		return errors.New("--election-timeout must be 20ms or more")
	}
	cluster.Address = cmp.Or(cluster.Peers[cluster.Name], o.raftAddress)
	if err := raftconf.CheckAddress(cluster.Address); err != nil {
		return fmt.Errorf("--raft: %w; give this node's address in --peers", err)
	}
	return raftconf.CheckName(cluster.Name)
}

func (o *options) newLogger() *slog.Logger {
	handlerOptions := &slog.HandlerOptions{Level: o.logLevel}
	if o.logJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, handlerOptions))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, handlerOptions))
}
