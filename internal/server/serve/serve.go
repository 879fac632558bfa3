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
	"syscall"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
)

const (
	drainTimeout = 5 * time.Second
	maxMapBytes  = 256 << 20
)

func (o *options) run(ctx context.Context, out io.Writer) (err error) {
	var pacer sync.WaitGroup
	defer pacer.Wait()
	pacing, stopPacing := context.WithCancel(ctx)
	defer stopPacing()
	pacer.Go(func() { paceCollector(pacing) })
	if o.postgres != nil {
		defer o.postgres.Close()
	}
	log := o.logger()
	o.supervisor = supervise(log)
	defer func() { o.supervisor.stopped(err) }()
	config, err := o.nodeConfig(log)
	if err != nil {
		return err
	}
	if err := errors.Join(o.https.load(log), o.provider.load(log)); err != nil {
		return err
	}
	// The port comes first, so that a start that cannot serve changes nothing.
	listener, err := listen("--http", o.http)
	if err != nil {
		return errors.Join(recovery.CheckFree(o.data), err)
	}
	defer listener.Close()
	if o.metrics != "" {
		o.monitors, err = listen("--metrics", o.metrics)
		if err != nil {
			return err
		}
		defer o.monitors.Close()
	}
	if o.raft != "" {
		o.cluster.Listener, err = listen("--raft", o.raft)
		if err != nil {
			return err
		}
		defer o.cluster.Listener.Close()
		config.Cluster = &o.cluster
	}
	socket, err := o.listenUDP(log)
	if err != nil {
		return errors.Join(recovery.CheckFree(o.data), err)
	}
	defer socket.Close()
	config.Players = o.entrance(socket.LocalAddr(), listener.Addr())
	if err := node.CheckNotOldCopy(config); err != nil {
		return o.archiveError(err)
	}
	n, err := node.Open(config)
	if err != nil {
		return err
	}
	if n.Archiver != nil {
		if err := n.Archiver.Check(); err != nil {
			return errors.Join(o.archiveError(err), n.Close())
		}
	}
	o.supervisor.watch(n)
	err = o.serve(ctx, n, listener, socket, log, out)
	return errors.Join(n.Close(), disk.Explain(err))
}

func (o *options) nodeConfig(log *slog.Logger) (config node.Config, err error) {
	config = node.Config{
		Dir: o.data, Logger: log, Checkpoints: o.checkpoints, Postgres: o.postgres, HibernateAfter: time.Duration(o.hibernateAfter),
		Login: o.provider.identity(),
		Game:  o.game, OnStuck: func(handler string) {
			log.Error("a handler will not end, so the server exits; all that was acknowledged is safe", "handler", handler)
			os.Exit(1)
		},
		History: journal.Retention{Age: time.Duration(o.historyAge), Bytes: int64(o.historySize)},
		Archive: o.archive, ArchiveInterval: time.Duration(o.archiveInterval), EraseInterval: time.Duration(o.eraseInterval),
		TrustClock: o.trustClock,
	}
	if o.archive != "" {
		if err := (backup.Archive{FS: disk.OS{}, Dir: o.archive}).Probe(""); err != nil {
			return config, o.archiveError(err)
		}
	}
	if o.clusterKey != "" {
		o.cluster.Key, err = readKey(o.clusterKey)
		if err != nil {
			return config, err
		}
	}
	config.Starter, err = o.game.Starter()
	if err != nil {
		return config, fmt.Errorf("the game's own manifest: %w", err)
	}
	if o.world == "" {
		return config, nil
	}
	catalog, err := o.game.ReadManifest(func(path string) ([]byte, error) { return cli.ReadFile(path, maxMapBytes) }, o.world)
	config.Manifest = &catalog
	return config, err
}

func (o *options) archiveError(cause error) error {
	if errors.Is(cause, backup.ErrOtherHistory) { // it has its own remedies
		return fmt.Errorf("--archive %s cannot be used: %w", o.archive, cause)
	}
	return fmt.Errorf("--archive %s cannot be used: %w; mend that, or give another directory", o.archive, cause)
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, listenError(flag, address, err)
	}
	return listener, nil
}

func listenError(flag, address string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("the address %s is in use: stop what listens there, or give another %s", address, flag)
	}
	return fmt.Errorf("%s %s: %w (give HOST:PORT, with a host of this machine)", flag, address, err)
}

func (o *options) serve(ctx context.Context, n *node.Node, listener net.Listener, socket *net.UDPConn, log *slog.Logger, out io.Writer) error {
	key, err := o.key(n)
	if err != nil {
		return err
	}
	players, err := gateway.Start(gateway.Config{Node: n, Key: key, Socket: socket, Budget: o.playerBudget, Logger: log})
	if err != nil {
		return err
	}
	defer players.Close()
	listener, err = o.https.secure(listener, o.data, n.Metrics)
	if err != nil {
		return err
	}
	token := adminToken(key)
	local := localURL(listener.Addr().(*net.TCPAddr))
	handler := api.New(n, token, log)
	url := o.https.link(local, o.advertise)
	handler.ServePlayers(players)
	o.provider.attach(handler, n.Metrics)
	guests := o.guestPolicy(listener.Addr().(*net.TCPAddr))
	handler.ServePage(o.game, guests)
	if o.monitors == nil && o.isPrivate(listener.Addr().(*net.TCPAddr)) {
		handler.OpenMetricsToLocal()
	}
	announced := newAnnouncement(o.data, token, handler.Instance, o.https.scheme(local))
	defer announced.withdraw()
	if err := n.Storage.AlsoScrub(announced.mend); err != nil {
		return err
	}
	failed := make(chan error, 3) // one for each listener
	var servers []*httpServer
	var workers sync.WaitGroup
	defer workers.Wait()
	start := func(handler http.Handler, listener net.Listener) {
		server := newHTTPServer(handler, log)
		servers = append(servers, server)
		workers.Go(func() { failed <- server.Serve(listener) })
	}
	start(handler, listener)
	if o.monitors != nil {
		start(handler.ForMonitors(), o.monitors)
	}
	if peers := n.Router.PeerListener(); peers != nil {
		start(handler.ForPeers(), peers)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if keeper := o.https.keeper; keeper != nil {
		workers.Go(func() { keeper.Watch(ctx) })
	}
	if verifier := o.provider.verifier; verifier != nil {
		workers.Go(func() { verifier.Follow(ctx) })
	}
	workers.Go(func() {
		n.Router.AwaitReady(ctx)
		if n.Ready() {
			o.supervisor.ready()
			_, _ = fmt.Fprintf(out, "worldd is serving %s\nThe admin token is in %s\nThe console is at %s\n", url, filepath.Join(o.data, datadir.TokenFile), url+api.ConsolePath)
			if guests != api.NoGuests && handler.HasPage() {
				_, _ = fmt.Fprintf(out, "Play at %s%s\n", url, api.PagePath)
			}
		}
	})
	select {
	case err = <-failed:
	case <-ctx.Done():
		log.Info("draining")
	case <-n.Done():
	}
	handler.Drain()
	players.Close()
	drain(n, servers, log)
	return err
}

// drain hands leadership over, so that the requests that are still coming can be forwarded, and lets them finish.
func drain(n *node.Node, servers []*httpServer, log *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if err := n.Members.Retire(ctx); err != nil {
		log.Warn("stopping without handing leadership over", "cause", err)
	}
	for _, server := range servers {
		server.drain(ctx)
	}
}

// localURL says how a program on this machine reaches a listener.
func localURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		addr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
	}
	return "http://" + addr.String()
}
