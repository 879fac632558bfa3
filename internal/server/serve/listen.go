package serve

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"

	"github.com/worlddb/worldd/recovery"
)

// sockets holds all that a server listens on. A field is nil until its socket is open.
type sockets struct {
	http    net.Listener
	udp     *net.UDPConn
	metrics net.Listener // stays nil without --metrics
	raft    net.Listener // stays nil without --raft
}

// openSockets opens every address that the flags name. The caller must close the result, even after an error.
func (o *options) openSockets(log *slog.Logger) (s sockets, err error) {
	// A port may be in use because a server already runs on this data directory. CheckFree's error says so.
	s.http, err = listen("--http", o.httpAddress)
	if err != nil {
		return s, errors.Join(recovery.CheckFree(o.dataDir), err)
	}
	if o.metricsAddress != "" {
		s.metrics, err = listen("--metrics", o.metricsAddress)
		if err != nil {
			return s, err
		}
	}
	if o.raftAddress != "" {
		s.raft, err = listen("--raft", o.raftAddress)
		if err != nil {
			return s, err
		}
	}
	s.udp, err = o.listenUDP(log)
	if err != nil {
		return s, errors.Join(recovery.CheckFree(o.dataDir), err)
	}
	return s, nil
}

func (s sockets) close() {
	if s.udp != nil {
		_ = s.udp.Close()
	}
	for _, listener := range []net.Listener{s.raft, s.metrics, s.http} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// listen opens the TCP address that a flag has given.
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

// localURL returns the URL by which a program on this machine reaches a listener, without TLS.
func localURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		addr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
	}
	return "http://" + addr.String()
}
