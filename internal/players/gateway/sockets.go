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
	// WebSocketPath is where the HTTP listener takes players.
	WebSocketPath = "/connect"
	// MaxStrangers bounds the WebSockets that have not finished a handshake.
	MaxStrangers = 4096
	// A WebSocket holds so many packets for a reader that is slow. More are lost, as on any network.
	socketQueue = 4
	// One that has had so many packets dropped, beyond those that were taken, is closed.
	maxDropped   = 100
	closeTimeout = time.Second
)

// route is the way to a client.
type route struct {
	address netip.AddrPort
	socket  *socket // nil for UDP
}

// overhead is what the network adds to a packet. TCP's is taken to be the same.
func (r route) overhead() int {
	if r.address.Addr().Unmap().Is4() {
		return 20 + 8
	}
	return 40 + 8
}

// send never waits for a client.
func (g *Gateway) send(packet []byte, to route) {
	if to.socket == nil {
		_, _ = g.socket.WriteToUDPAddrPort(packet, to.address) // the same as a loss
		return
	}
	select {
	case to.socket.queue <- slices.Clone(packet):
	default:
	}
}

func (g *Gateway) readUDP() {
	r := receiver{Gateway: g}
	for buf := make([]byte, transport.MaxPacket+1); ; {
		n, from, err := g.socket.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			g.metrics.drop(r.receive(buf[:n], route{address: from}))
		}
	}
}

// socket is a WebSocket.
type socket struct {
	queue     chan []byte
	close     context.CancelFunc
	confirmed atomic.Bool
}

// ServeHTTP takes a WebSocket, which carries a packet in each binary message.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	admitted := g.life.Err() == nil && g.strangers.Load() < MaxStrangers
	if admitted {
		g.workers.Add(1)
		defer g.workers.Done()
	}
	g.mu.Unlock()
	if !admitted {
		http.Error(w, "this node takes no more players at the moment", http.StatusServiceUnavailable)
		return
	}
	// Any page may connect: a ticket is the only credential, and no browser adds one by itself.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // it has replied
	}
	defer ws.CloseNow() //nolint:errcheck // it may be closed already
	ws.SetReadLimit(transport.MaxPacket)
	open, end := context.WithCancel(context.Background())
	s := &socket{queue: make(chan []byte, socketQueue), close: end}
	written := make(chan struct{})
	go func() {
		defer close(written)
		s.write(open, ws)
	}()
	g.strangers.Add(1)
	timeout := time.AfterFunc(handshakeTimeout, func() { g.dismiss(s) })
	// A shutdown's last frame closes those that it knows.
	stop := context.AfterFunc(g.life, func() { g.dismiss(s) })
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	g.readWebSocket(ws, route{from, s})
	g.dismiss(s)
	timeout.Stop()
	stop()
	end()
	<-written
}

// settle ends a socket's time as a stranger, and reports whether it was one.
func (g *Gateway) settle(s *socket) bool {
	was := s.confirmed.CompareAndSwap(false, true)
	if was {
		g.strangers.Add(-1)
	}
	return was
}

func (g *Gateway) dismiss(s *socket) {
	if g.settle(s) {
		s.close()
	}
}

func (g *Gateway) readWebSocket(ws *websocket.Conn, from route) {
	r := receiver{Gateway: g}
	for dropped := 0; dropped < maxDropped; {
		_, packet, err := ws.Read(context.Background())
		if errors.Is(err, websocket.ErrMessageTooBig) {
			g.metrics.drop(transport.Oversized)
		}
		if err != nil {
			return
		}
		err = r.receive(packet, from)
		if err != nil || packet[0] == transport.TypeHello {
			g.metrics.drop(err)
			dropped++
		} else {
			dropped = max(dropped-1, 0)
		}
	}
}

// write sends what is queued, and for a moment after the end, so that a client hears why.
func (s *socket) write(open context.Context, ws *websocket.Conn) {
	defer ws.CloseNow() //nolint:errcheck // the reader may have closed it
	writable, cut := context.WithCancel(context.Background())
	defer cut()
	defer context.AfterFunc(open, func() { time.AfterFunc(closeTimeout, cut) })()
	for {
		select {
		case packet := <-s.queue:
			if ws.Write(writable, websocket.MessageBinary, packet) != nil {
				return
			}
		case <-open.Done():
			if len(s.queue) == 0 {
				return
			}
		}
	}
}
