package serve

import (
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/server/agones"
)

const notifyTimeout = time.Second

// supervisor tells systemd or Agones, if one of them runs the process, how it is. A failure to tell is only logged.
type supervisor struct {
	log    *slog.Logger
	agones *agones.Lifecycle
	node   atomic.Pointer[node.Node]
}

// supervise comes before the node opens, since Agones wants pings during a long replay too.
func supervise(log *slog.Logger) *supervisor {
	s := &supervisor{log: log}
	if port := os.Getenv(agones.PortVariable); port != "" {
		var err error
		s.agones, err = agones.Start(port, agones.Interval, s.sound, log)
		if err != nil {
			log.Error("Agones will hear nothing from this node", "cause", err)
		}
	}
	return s
}

func (s *supervisor) watch(n *node.Node) { s.node.Store(n) }

// sound does not ask for a quorum, or one lost majority would have the survivors replaced as well.
func (s *supervisor) sound() bool {
	n := s.node.Load()
	if n == nil {
		return true
	}
	select {
	case <-n.Done():
		return false
	default:
		return true
	}
}

func (s *supervisor) ready() {
	if s.agones != nil {
		s.agones.Ready()
	}
	if err := notifySystemd("READY=1"); err != nil {
		s.log.Warn("cannot tell systemd that the node is ready", "cause", err)
	}
}

// stopped comes after the node has closed, so that a successor finds the data directory free.
func (s *supervisor) stopped(failure error) {
	switch {
	case s.agones == nil:
	case failure != nil:
		s.agones.Close()
	default:
		s.agones.Shutdown()
	}
}

// notifySystemd is sd_notify(3): one datagram to the socket that a unit of Type=notify is given.
func notifySystemd(state string) error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetWriteDeadline(time.Now().Add(notifyTimeout)) // the write reports a broken socket
	_, err = conn.Write([]byte(state))
	return err
}
