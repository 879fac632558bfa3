// Package serve provides the command line of a worldd binary, and runs the server's process from start to shutdown.
//
// A start checks the flags, opens the sockets, opens the node, and then serves. The sockets come before the node, so a
// start that cannot serve changes nothing in the data directory. A shutdown ends the feeds, closes the gateway, hands
// leadership over, lets the requests under way finish, and closes the node last.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/world"
)

const (
	drainTimeout = 5 * time.Second
	// maxManifestFileBytes bounds the manifest, and each map that it names.
	maxManifestFileBytes = 256 << 20
)

// process is a running server, from the moment when its node has opened.
type process struct {
	*options
	log        *slog.Logger
	out        io.Writer // for the lines that tell the operator where the server is
	supervisor *supervisor
	sockets    sockets
	node       *node.Node
	// manifest is what --world had at the start, or nil.
	manifest *world.Catalog
}

// run starts the server, and serves until ctx ends or the server fails.
func (o *options) run(ctx context.Context, out io.Writer) (err error) {
	var gcTuner sync.WaitGroup
	defer gcTuner.Wait()
	tuning, stopTuning := context.WithCancel(ctx)
	defer stopTuning()
	gcTuner.Go(func() { tuneGC(tuning) })

	if o.postgres != nil {
		defer o.postgres.Close()
	}
	log := o.newLogger()
	supervisor := connectSupervisor(log)
	defer func() { supervisor.reportStopped(err) }()

	config, err := o.nodeConfig(log)
	if err != nil {
		return err
	}
	if err := errors.Join(o.https.load(log), o.provider.load(log)); err != nil {
		return err
	}
	sockets, err := o.openSockets(log)
	defer sockets.close()
	if err != nil {
		return err
	}
	n, err := o.openNode(config, sockets)
	if err != nil {
		return err
	}
	supervisor.watch(n)

	p := &process{options: o, log: log, out: out, supervisor: supervisor, sockets: sockets, node: n}
	p.manifest = config.Manifest
	err = p.serve(ctx)
	return errors.Join(n.Close(), disk.ExplainFull(err))
}

// nodeConfig turns the flags into the node's configuration, but for its sockets. It probes the archive, and reads the
// cluster key and the manifest.
func (o *options) nodeConfig(log *slog.Logger) (config node.Config, err error) {
	config = node.Config{
		Dir:             o.dataDir,
		Logger:          log,
		Game:            o.game,
		Login:           o.provider.accountMapping(),
		Checkpoints:     o.checkpoints,
		History:         journal.Retention{Age: time.Duration(o.historyAge), Bytes: int64(o.historySize)},
		Archive:         o.archiveDir,
		ArchiveInterval: time.Duration(o.archiveInterval),
		EraseInterval:   time.Duration(o.eraseInterval),
		Postgres:        o.postgres,
		HibernateAfter:  time.Duration(o.hibernateAfter),
		TrustClock:      o.trustClock,
		Development:     o.watch,
		OnStuck: func(handler string) {
			log.Error("a handler will not end, so the server exits; all that was acknowledged is safe", "handler", handler)
			os.Exit(1)
		},
	}
	if o.archiveDir != "" {
		archive := backup.Archive{FS: disk.OS{}, Dir: o.archiveDir}
		if err := archive.Probe(""); err != nil {
			return config, o.archiveError(err)
		}
	}
	if o.clusterKeyPath != "" {
		o.cluster.Key, err = readKey(o.clusterKeyPath)
		if err != nil {
			return config, err
		}
	}

	config.Starter, err = o.game.StarterCatalog()
	if err != nil {
		return config, fmt.Errorf("the game's own manifest: %w", err)
	}
	if o.manifestPath == "" {
		return config, nil
	}
	catalog, err := o.game.ReadManifest(readManifestFile, filepath.ToSlash(o.manifestPath))
	config.Manifest = &catalog
	return config, err
}

func readManifestFile(path string) ([]byte, error) { return cli.ReadFile(path, maxManifestFileBytes) }

// openNode completes the configuration with the sockets, opens the node, and checks that the archive belongs to it.
func (o *options) openNode(config node.Config, sockets sockets) (*node.Node, error) {
	if sockets.raft != nil {
		o.cluster.Listener = sockets.raft
		config.Cluster = &o.cluster
	}
	config.Players = o.playerAddress(sockets.udp.LocalAddr(), sockets.http.Addr())

	if err := node.CheckNotOldCopy(config); err != nil {
		return nil, o.archiveError(err)
	}
	n, err := node.Open(config)
	if err != nil {
		return nil, err
	}
	if n.Archiver != nil {
		if err := n.Archiver.Check(); err != nil {
			return nil, errors.Join(o.archiveError(err), n.Close())
		}
	}
	return n, nil
}

func (o *options) archiveError(cause error) error {
	if errors.Is(cause, backup.ErrOtherHistory) { // that error names its own remedies
		return fmt.Errorf("--archive %s cannot be used: %w", o.archiveDir, cause)
	}
	return fmt.Errorf("--archive %s cannot be used: %w; mend that, or give another directory", o.archiveDir, cause)
}

// serve serves the API and the players until ctx ends, a listener fails or the node stops. Then it drains them.
func (p *process) serve(ctx context.Context) error {
	key, err := p.clusterKey(p.node)
	if err != nil {
		return err
	}
	players, err := gateway.Start(gateway.Config{
		Node:   p.node,
		Key:    key,
		Socket: p.sockets.udp,
		Budget: p.playerBudget,
		Logger: p.log,
	})
	if err != nil {
		return err
	}
	defer players.Close()

	listener, err := p.https.wrap(p.sockets.http, p.dataDir, p.node.Metrics)
	if err != nil {
		return err
	}
	token := adminToken(key)
	handler := p.newAPI(token, players)
	plainURL := localURL(p.httpAddr())
	browserURL := p.https.browserURL(plainURL, p.advertise)

	announced := newAnnouncement(p.dataDir, token, handler.Instance, p.https.withScheme(plainURL))
	defer announced.withdraw()
	if err := p.node.Storage.AlsoScrub(announced.repair); err != nil {
		return err
	}

	var workers sync.WaitGroup
	defer workers.Wait()
	servers, failed := p.startHTTP(&workers, handler, listener)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if keeper := p.https.keeper; keeper != nil {
		workers.Go(func() { keeper.Watch(ctx) })
	}
	if verifier := p.provider.verifier; verifier != nil {
		workers.Go(func() { verifier.WatchKeys(ctx) })
	}
	workers.Go(func() { p.reportWhenReady(ctx, handler, browserURL) })
	if p.watch {
		files := &watcher{path: filepath.ToSlash(p.manifestPath), deployer: p.node.Deployments, log: p.log}
		workers.Go(func() { files.watch(ctx, p.manifest.Files) })
	}

	select {
	case err = <-failed:
	case <-ctx.Done():
		p.log.Info("draining")
	case <-p.node.Done():
	}
	handler.Drain()
	players.Close()
	p.drain(servers)
	return err
}

func (p *process) httpAddr() *net.TCPAddr { return p.sockets.http.Addr().(*net.TCPAddr) }

// newAPI returns the API, with the optional routes that the game and the flags call for.
func (p *process) newAPI(adminToken string, players *gateway.Gateway) *api.Server {
	handler := api.New(p.node, adminToken, p.log)
	handler.ServePlayers(players)
	handler.ServePage(p.game, p.guestPolicy(p.httpAddr()))
	p.provider.attach(handler, p.node.Metrics)
	if p.sockets.metrics == nil && p.isPrivate(p.httpAddr()) {
		handler.OpenMetricsToLocal()
	}
	return handler
}

// startHTTP starts a server for the API, and one each for the metrics and the peers if they have a listener. The
// channel gets the error with which each server ends.
func (p *process) startHTTP(
	workers *sync.WaitGroup, handler *api.Server, apiListener net.Listener,
) ([]*httpServer, <-chan error) {
	const maxServers = 3
	failed := make(chan error, maxServers)
	var servers []*httpServer
	start := func(handler http.Handler, listener net.Listener) {
		server := newHTTPServer(handler, p.log)
		servers = append(servers, server)
		workers.Go(func() { failed <- server.Serve(listener) })
	}
	start(handler, apiListener)
	if p.sockets.metrics != nil {
		start(handler.ForMonitors(), p.sockets.metrics)
	}
	if peers := p.node.Router.PeerListener(); peers != nil {
		start(handler.ForPeers(), peers)
	}
	return servers, failed
}

// reportWhenReady waits until the node is ready, and then tells the supervisor and the operator.
func (p *process) reportWhenReady(ctx context.Context, handler *api.Server, url string) {
	p.node.Router.AwaitReady(ctx)
	if !p.node.Ready() {
		return
	}
	p.supervisor.reportReady()
	_, _ = fmt.Fprintf(p.out, "worldd is serving %s\nThe admin token is in %s\nThe console is at %s\n",
		url, filepath.Join(p.dataDir, datadir.TokenFile), url+api.ConsolePath)
	if p.guestPolicy(p.httpAddr()) != api.NoGuests && handler.HasPage() {
		_, _ = fmt.Fprintf(p.out, "Play at %s%s\n", url, api.PagePath)
	}
}

// drain hands leadership over, so that the requests which still arrive can be forwarded, and lets them finish.
func (p *process) drain(servers []*httpServer) {
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if err := p.node.Members.Retire(ctx); err != nil {
		p.log.Warn("stopping without handing leadership over", "cause", err)
	}
	for _, server := range servers {
		server.drain(ctx)
	}
}
