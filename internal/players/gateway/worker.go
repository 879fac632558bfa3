package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// connsInShare are taken by a server at once.
const connsInShare = 64

// server gives connections their turns in a frame, beside others. It only reads the frames' state.
type server struct {
	*frames
	sender  *sender
	desk    interest.Desk
	message []byte

	// packets[:count] are a connection's, and are sent once its lock is let go.
	packets [][]byte
	count   int

	closed  []*conn
	present []uint64
}

func (s *server) serveShares() {
	var bytes, packets int
	for {
		end := int(s.next.Add(connsInShare))
		if end-connsInShare >= len(s.all) {
			break
		}
		for _, c := range s.all[end-connsInShare : min(end, len(s.all))] {
			if !s.rollCall && !s.cutOff && s.now < time.Duration(c.restUntil.Load()) && !s.scene.Stirred(&c.view) {
				continue
			}
			to, over := s.turn(c)
			for _, packet := range s.packets[:s.count] {
				s.sender.send(packet, to)
				bytes += len(packet) + to.overhead()
			}
			packets = packets + s.count
			s.count = 0
			if over && to.socket != nil {
				to.socket.close()
			}
		}
	}
	s.sender.flush()
	s.metrics.bytesOut.Add(float64(bytes))
	s.metrics.packetsOut.Add(float64(packets))
}

func (s *server) buffer() []byte {
	if s.count == len(s.packets) {
		s.packets = append(s.packets, make([]byte, 0, transport.MaxPacket))
	}
	return s.packets[s.count]
}

func (s *server) keep(packet []byte) {
	if packet != nil {
		s.packets[s.count] = packet
		s.count = s.count + 1
	}
}

// turn makes a connection's packets, and reports whether they are its last.
func (s *server) turn(c *conn) (to route, over bool) {
	c.lock()
	defer c.mu.Unlock()
	silence := c.link.Silence(s.now)
	switch {
	case silence > transport.StallTimeout:
		c.end(wire.Silent)
	case c.link.Stalled(s.now):
		c.end(wire.Stalled)
	case s.cutOff:
		c.end(wire.Unavailable)
	}
	if c.ending != nil {
		s.close(c)
		return c.route, true
	}
	s.relayIfDue(c, s.now)
	caughtUp := s.serve(c)
	if c.stage != playing {
		return c.route, false
	}
	if s.rollCall && silence < presentFor {
		s.present = append(s.present, c.session.Generation)
	}
	if caughtUp && c.view.AtRest() && c.link.Buffered() == 0 && c.answered == c.received && !c.leaving {
		c.link.Trim()
		c.restUntil.Store(int64(c.link.DueAt() - earlyBy))
	}
	return c.route, false
}

// close says why twice. A client that misses both finds it out by connecting again.
func (s *server) close(c *conn) {
	for range 2 {
		s.keep(c.link.Close(s.buffer(), s.now, c.ending))
	}
	if c.stage == playing {
		s.metrics.connections(c.route).Dec()
	}
	s.closed = append(s.closed, c)
	c.stage = closed
	s.metrics.closed(c.ending)
}
