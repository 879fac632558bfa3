package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// connsPerClaim is how many connections a worker takes at once.
const connsPerClaim = 64

// worker serves connections during a frame, in parallel with other workers. It only reads the frames' state.
type worker struct {
	*frames
	sender  *sender
	scratch interest.Scratch
	message []byte

	// packets[:packetCount] belong to the connection being served. They are sent once its lock is released.
	packets     [][]byte
	packetCount int

	// The frame collects these once all workers have finished.
	closed  []*conn
	present []uint64 // the generations of the sessions whose clients are still there
}

// serveConns takes connections from the frame's list and serves them, until none is left.
func (w *worker) serveConns() {
	var bytes, packets int
	for {
		end := int(w.nextUnclaimed.Add(connsPerClaim))
		start := end - connsPerClaim
		if start >= len(w.all) {
			break
		}
		for _, c := range w.all[start:min(end, len(w.all))] {
			mayIdle := !w.reportsPresence && !w.isCutOff && w.now < time.Duration(c.idleUntil.Load())
			if mayIdle && !w.scene.HasActivityNear(&c.view) {
				continue
			}
			to, isClosed := w.serveConn(c)
			for _, packet := range w.packets[:w.packetCount] {
				w.sender.send(packet, to)
				bytes += len(packet) + to.overhead()
			}
			packets += w.packetCount
			w.packetCount = 0
			if isClosed && to.webSocket != nil {
				to.webSocket.close()
			}
		}
	}
	w.sender.flush()
	w.metrics.bytesOut.Add(float64(bytes))
	w.metrics.packetsOut.Add(float64(packets))
}

// packetBuffer returns the memory for the next packet, which addPacket then takes.
func (w *worker) packetBuffer() []byte {
	if w.packetCount == len(w.packets) {
		w.packets = append(w.packets, make([]byte, 0, transport.MaxPacket))
	}
	return w.packets[w.packetCount]
}

// addPacket queues a sealed packet. It ignores nil, which a link returns once its counter has run out.
func (w *worker) addPacket(packet []byte) {
	if packet != nil {
		w.packets[w.packetCount] = packet
		w.packetCount++
	}
}

// serveConn makes a connection's packets for this frame. It returns where they go, and whether they are its last.
func (w *worker) serveConn(c *conn) (to route, isClosed bool) {
	c.lockAndWake()
	defer c.mu.Unlock()
	silence := c.link.Silence(w.now)
	switch {
	case silence > transport.StallTimeout:
		c.end(wire.Silent)
	case c.link.Stalled(w.now):
		c.end(wire.Stalled)
	case w.isCutOff:
		c.end(wire.Unavailable)
	}
	if c.closeReason != nil {
		w.closeConn(c)
		return c.route, true
	}

	w.relayIfDue(c, w.now)
	isSelfWritten := w.makePackets(c)
	if c.stage != playing {
		return c.route, false
	}

	if w.reportsPresence && silence < maxPresentSilence {
		w.present = append(w.present, c.session.Generation)
	}
	isUpToDate := isSelfWritten && c.view.IsIdle() && c.link.Buffered() == 0
	awaitsLeader := c.lastAnswered != c.lastReceived || c.wantsLogout
	if isUpToDate && !awaitsLeader && c.queries.unanswered() == 0 {
		c.link.Trim()
		c.idleUntil.Store(int64(c.link.DueAt() - sendEarlyBy))
	}
	return c.route, false
}

// closeConn sends the reason twice. A client that misses both packets finds the reason out by connecting again.
func (w *worker) closeConn(c *conn) {
	for range 2 {
		w.addPacket(c.link.Close(w.packetBuffer(), w.now, c.closeReason))
	}
	if c.stage == playing {
		w.metrics.connections(c.route).Dec()
	}
	w.closed = append(w.closed, c)
	c.stage = closed
	w.metrics.countDisconnect(c.closeReason)
}
