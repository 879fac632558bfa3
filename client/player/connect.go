package player

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// These bound the pause before another attempt to connect. The pause is random, so that the players of a node that
	// has died do not all arrive at once.
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 3 * time.Second

	dialTimeout  = 3 * time.Second
	writeTimeout = time.Second
	// udpHeaderBytes is the size of a packet's IPv4 and UDP headers.
	udpHeaderBytes = 20 + 8
)

var errClosed = &wire.Reason{Code: string(ErrLoggedOut), Message: "the client has been closed"}

// unreachable returns the reason for a connection that failed in the network, and is worth trying again.
func unreachable(err error) *wire.Reason {
	return &wire.Reason{Code: string(client.ErrUnavailable), Message: err.Error(), Retry: true}
}

// run is the player's goroutine. It keeps the player connected until the session ends or life is cancelled, and then
// records why.
func (p *Player) run(life context.Context) {
	reason := p.keepConnected(life)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = &client.Error{Code: client.Code(reason.Code), GameCode: reason.GameCode, Message: reason.Message, Op: -1}
	p.stop()
	for s := range p.subscriptions {
		s.end(p.err)
	}
	close(p.notices())
	close(p.eventsReady)
	close(p.deployments)
	close(p.done)
}

// keepConnected connects to one node after another, and returns the reason for which it finally gave up.
//
// Until some node has answered over UDP, it alternates between UDP and WebSocket after each round of the nodes.
func (p *Player) keepConnected(life context.Context) *wire.Reason {
	next := rand.N(1 << 20) // begin with a random node
	failures := 0           // since the player was last connected
	lastConnected := time.Now()
	udpWorks := false
	for {
		nodes := p.core.Nodes // needs no lock, since only this goroutine changes them
		node := nodes[next%len(nodes)]
		next++
		round := failures / len(nodes)
		overUDP := !p.config.WebSocket && (udpWorks || round%2 == 0)
		address := node.UDP
		dial := p.dialUDP
		if !overUDP {
			address = node.WebSocket
			dial = p.dialWebSocket
		}

		reason, answered, joined := p.connect(life, address, dial)
		if overUDP && answered {
			udpWorks = true
		}
		if joined {
			failures = 0
			lastConnected = time.Now()
		} else {
			failures++
		}

		switch {
		case life.Err() != nil && reason.Retry && failures > 1:
			return cannotPlay(reason.Code, address, reason)
		case life.Err() != nil:
			return errClosed
		case !reason.Retry:
			return reason
		case time.Since(lastConnected) > cmp.Or(p.config.RetryFor, defaultRetryFor):
			return cannotPlay(string(client.ErrUnavailable), address, reason)
		}
		select {
		case <-time.After(backoff(failures / len(nodes))):
		case <-life.Done():
		}
	}
}

// cannotPlay returns the reason for giving up, which quotes the failure of the last attempt.
func cannotPlay(code, address string, last *wire.Reason) *wire.Reason {
	return &wire.Reason{Code: code, Message: fmt.Sprintf("cannot play at %s: %s", address, last.Message)}
}

// backoff returns a random pause. Its bound doubles with each round of the nodes that has failed.
func backoff(failedRounds int) time.Duration {
	bound := firstBackoff << min(failedRounds, 8)
	return rand.N(min(bound, maxBackoff))
}

// dialFunc opens a socket on which each Read and each Write is one packet.
type dialFunc func(ctx context.Context, address string) (io.ReadWriteCloser, error)

// connect makes one connection, and reads from it until it ends. It returns why it ended, whether the node answered at
// all, and whether the player joined the world through it.
func (p *Player) connect(life context.Context, address string, dial dialFunc) (_ *wire.Reason, answered, joined bool) {
	ctx, cancel := context.WithTimeout(life, dialTimeout)
	socket, err := dial(ctx, address)
	cancel()
	if err != nil {
		return unreachable(err), false, false
	}
	defer socket.Close()
	stop := context.AfterFunc(life, func() { _ = socket.Close() })
	defer stop()

	p.update(func(now time.Duration) {
		p.socket = socket
		p.endReason = nil
		p.timerAt = 0
		if err := p.core.Dial(now); err != nil {
			p.disconnect(wire.BadTicket)
		}
	})
	buf := make([]byte, transport.MaxPacket+1)
	for {
		var n int
		n, err = socket.Read(buf)
		if err != nil {
			break
		}
		p.update(func(now time.Duration) { joined = p.receive(buf[:n], now, address, joined) })
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.socket = nil
	answered = p.core.HasKeys()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.core.HangUp()
	return cmp.Or(p.endReason, unreachable(err)), answered, joined
}

// receive handles one packet, and reports whether the player has joined through this connection. It needs p.mu.
func (p *Player) receive(packet []byte, now time.Duration, address string, wasJoined bool) (joined bool) {
	p.status.BytesIn += int64(len(packet) + udpHeaderBytes)
	p.status.PacketsIn++
	if p.endReason != nil {
		return wasJoined
	}
	revision := p.core.EntitiesRevision
	if reason := p.core.Receive(packet, now); reason != nil {
		p.disconnect(reason)
	}
	if p.core.EntitiesRevision != revision {
		p.signalEntityEvents()
	}
	if p.core.Joined && !wasJoined {
		if p.status.Node == "" {
			close(p.joined)
		} else {
			p.status.Reconnects++
		}
		p.status.Node = address
	}
	return p.core.Joined
}

// disconnect closes the socket, which makes connect return the given reason. It needs p.mu.
func (p *Player) disconnect(reason *wire.Reason) {
	p.endReason = reason
	_ = p.socket.Close()
}

// flush sends the packets that are due, and sets the timer for the next. It needs p.mu.
func (p *Player) flush(now time.Duration) {
	if p.socket == nil || p.endReason != nil {
		return
	}
	for {
		packet, reason := p.core.Poll(p.outgoing, now)
		if reason != nil {
			p.disconnect(reason)
			return
		}
		if packet == nil {
			p.wakeAt(p.core.DueAt(), now)
			return
		}
		if _, err := p.socket.Write(packet); err != nil {
			p.disconnect(unreachable(err))
			return
		}
		p.status.BytesOut += int64(len(packet) + udpHeaderBytes)
		if packet[0] == transport.TypeSealed {
			p.outgoing = packet // its buffer serves for the next packet
		}
	}
}

// wakeAt makes sure that flush is called by the time at. It leaves an earlier timer alone, since flush sets the timer
// again when that fires. It needs p.mu.
func (p *Player) wakeAt(at, now time.Duration) {
	if p.timerAt > now && p.timerAt <= at {
		return
	}
	p.timerAt = at
	if p.timer == nil {
		p.timer = time.AfterFunc(at-now, func() { p.update(func(time.Duration) { p.timerAt = 0 }) })
	} else {
		p.timer.Reset(at - now)
	}
}

func (p *Player) dialUDP(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	if p.config.DialUDP != nil {
		return p.config.DialUDP(ctx, address)
	}
	return new(net.Dialer).DialContext(ctx, "udp", address)
}

// webSocket adapts a WebSocket to an io.ReadWriteCloser, with one packet in each message.
type webSocket struct{ *websocket.Conn }

func (p *Player) dialWebSocket(ctx context.Context, url string) (io.ReadWriteCloser, error) {
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: p.config.HTTP}}
	conn, _, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // the library closes the body
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(transport.MaxPacket)
	return webSocket{conn}, nil
}

func (s webSocket) Read(buf []byte) (int, error) {
	_, packet, err := s.Conn.Read(context.Background())
	return copy(buf, packet), err
}

func (s webSocket) Write(packet []byte) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	return len(packet), s.Conn.Write(ctx, websocket.MessageBinary, packet)
}

func (s webSocket) Close() error { return s.CloseNow() }
