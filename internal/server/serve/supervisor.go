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

// supervisor reports the server's state to systemd or Agones, if one of them runs the process. A failure to report is
// only logged.
type supervisor struct {
	log    *slog.Logger
	agones *agones.Lifecycle // nil outside Agones
	node   atomic.Pointer[node.Node]
}

// connectSupervisor must be called before the node opens, since Agones expects health pings during a long replay too.
func connectSupervisor(log *slog.Logger) *supervisor {
	s := &supervisor{log: log}
	if port := os.Getenv(agones.PortVariable); port != "" {
		var err error
		s.agones, err = agones.Start(port, agones.Interval, s.isHealthy, log)
		if err != nil {
			log.Error("Agones will hear nothing from this node", "cause", err)
		}
	}
	return s
}

// watch makes the health pings depend on a node that has opened.
func (s *supervisor) watch(n *node.Node) { s.node.Store(n) }

// isHealthy is true until the node stops. It does not ask for a quorum, or the loss of a majority would have Agones
// replace the surviving nodes as well.
func (s *supervisor) isHealthy() bool {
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

func (s *supervisor) reportReady() {
	if s.agones != nil {
		s.agones.Ready()
	}
	if err := notifySystemd("READY=1"); err != nil {
		s.log.Warn("cannot tell systemd that the node is ready", "cause", err)
	}
}

// reportStopped must be called after the node has closed, so that a successor finds the data directory free. failure
// is nil after a clean shutdown.
func (s *supervisor) reportStopped(failure error) {
	if s.agones == nil {
		return
	}
	if failure != nil {
		s.agones.Close()
	} else {
		s.agones.Shutdown()
	}
}

// notifySystemd does what sd_notify(3) does: it sends one datagram to the socket that a unit of Type=notify is given.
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
