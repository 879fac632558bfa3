package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/worlddb/worldd/internal/players/transport"
)

const (
	// WebSocketPath is where the HTTP listener accepts players.
	WebSocketPath = "/connect"
	// maxUnconfirmedSockets bounds the WebSockets that have not finished a handshake.
	maxUnconfirmedSockets = 4096
	// A WebSocket holds maxQueuedPackets for a slow client. More are lost, as on any network.
	maxQueuedPackets = 4
	// A WebSocket is closed once its hellos and dropped packets outnumber its other packets by maxStrikes.
	maxStrikes = 100
	// closeTimeout is how long a WebSocket that is closing may take to send what it has queued.
	closeTimeout = time.Second

	ipv4HeaderBytes = 20
	ipv6HeaderBytes = 40
	udpHeaderBytes  = 8
)

// route is the way to a client.
type route struct {
	address   netip.AddrPort
	webSocket *webSocket // nil for UDP
}

// overhead returns the bytes that the network adds to a packet. TCP is taken to add as many as UDP.
func (r route) overhead() int {
	if r.address.Addr().Unmap().Is4() {
		return ipv4HeaderBytes + udpHeaderBytes
	}
	return ipv6HeaderBytes + udpHeaderBytes
}

// send sends a packet, or loses it. It never waits for a client.
func (g *Gateway) send(packet []byte, to route) {
	if to.webSocket == nil {
		_, _ = g.socket.WriteToUDPAddrPort(packet, to.address) // a failure is the same as a loss
		return
	}
	select {
	case to.webSocket.queue <- slices.Clone(packet):
	default:
	}
}

// readUDP handles incoming datagrams until the socket is closed.
func (g *Gateway) readUDP() {
	r := receiver{Gateway: g}
	buf := make([]byte, transport.MaxPacket+1) // the extra byte shows that a packet is oversized
	for {
		n, from, err := g.socket.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			g.metrics.countDrop(r.receive(buf[:n], route{address: from}))
		}
	}
}

// webSocket is the gateway's handle on a client's WebSocket.
type webSocket struct {
	queue     chan []byte // of packets to send
	close     context.CancelFunc
	isClaimed atomic.Bool // by a connection, or by closeIfUnclaimed
}

// ServeHTTP implements http.Handler. It accepts a WebSocket that carries one packet in each binary message, and serves
// it until it closes.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	isAdmitted := g.ctx.Err() == nil && g.unconfirmedSockets.Load() < maxUnconfirmedSockets
	if isAdmitted {
		g.goroutines.Add(1)
		defer g.goroutines.Done()
	}
	g.mu.Unlock()
	if !isAdmitted {
		http.Error(w, "this node takes no more players at the moment", http.StatusServiceUnavailable)
		return
	}

	// A page of any origin may connect: a ticket is the only credential, and no browser adds one by itself.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has replied
	}
	defer ws.CloseNow() //nolint:errcheck // it may be closed already
	ws.SetReadLimit(transport.MaxPacket)
	address, _ := netip.ParseAddrPort(r.RemoteAddr)
	g.serveWebSocket(ws, address)
}

// serveWebSocket reads a WebSocket while another goroutine writes to it, and returns once both have finished.
func (g *Gateway) serveWebSocket(ws *websocket.Conn, address netip.AddrPort) {
	open, stopWriting := context.WithCancel(context.Background())
	s := &webSocket{queue: make(chan []byte, maxQueuedPackets), close: stopWriting}
	writerDone := make(chan struct{})
	go func() {
		defer close(writerDone)
		s.writeQueued(open, ws)
	}()

	g.unconfirmedSockets.Add(1)
	handshakeTimer := time.AfterFunc(handshakeTimeout, func() { g.closeIfUnclaimed(s) })
	// At a shutdown, the last frame closes the WebSockets that have a connection.
	stopWatchingShutdown := context.AfterFunc(g.ctx, func() { g.closeIfUnclaimed(s) })

	g.readWebSocket(ws, route{address: address, webSocket: s})

	g.closeIfUnclaimed(s)
	handshakeTimer.Stop()
	stopWatchingShutdown()
	stopWriting()
	<-writerDone
}

// claimWebSocket takes a WebSocket out of the count of unconfirmed ones. It reports whether this is the first claim.
func (g *Gateway) claimWebSocket(s *webSocket) bool {
	isFirst := s.isClaimed.CompareAndSwap(false, true)
	if isFirst {
		g.unconfirmedSockets.Add(-1)
	}
	return isFirst
}

// closeIfUnclaimed closes a WebSocket that has no connection.
func (g *Gateway) closeIfUnclaimed(s *webSocket) {
	if isFirst := g.claimWebSocket(s); isFirst {
		s.close()
	}
}

// readWebSocket handles incoming packets until the WebSocket closes, or has sent too many useless ones.
func (g *Gateway) readWebSocket(ws *websocket.Conn, from route) {
	r := receiver{Gateway: g}
	for strikes := 0; strikes < maxStrikes; {
		_, packet, err := ws.Read(context.Background())
		if errors.Is(err, websocket.ErrMessageTooBig) {
			g.metrics.countDrop(transport.Oversized)
		}
		if err != nil {
			return
		}
		err = r.receive(packet, from)
		if err != nil || packet[0] == transport.TypeHello {
			g.metrics.countDrop(err)
			strikes++
		} else {
			strikes = max(strikes-1, 0)
		}
	}
}

// writeQueued sends the queued packets, and closes the WebSocket at the end. It goes on for up to closeTimeout after
// open has ended, so that the client is told why its connection was closed.
func (s *webSocket) writeQueued(open context.Context, ws *websocket.Conn) {
	defer ws.CloseNow() //nolint:errcheck // the reader may have closed it
	writable, abort := context.WithCancel(context.Background())
	defer abort()
	stopWatching := context.AfterFunc(open, func() { time.AfterFunc(closeTimeout, abort) })
	defer stopWatching()
	for {
		select {
		case packet := <-s.queue:
			if err := ws.Write(writable, websocket.MessageBinary, packet); err != nil {
				return
			}
		case <-open.Done():
			if len(s.queue) == 0 {
				return
			}
		}
	}
}
