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
	// The pause before an attempt is random, so that the players of a node that has died do not all come at once.
	firstPause = 250 * time.Millisecond
	maxPause   = 3 * time.Second

	dialTimeout  = 3 * time.Second
	writeTimeout = time.Second
	headerBytes  = 20 + 8
)

var errClosed = &wire.Reason{Code: string(ErrLoggedOut), Message: "the client has been closed"}

func unreachable(err error) *wire.Reason {
	return &wire.Reason{Code: string(client.ErrUnavailable), Message: err.Error(), Retry: true}
}

// run goes from node to node until the session ends.
func (p *Player) run(life context.Context) {
	reason := p.keepConnected(life)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = &client.Error{Code: client.Code(reason.Code), GameCode: reason.GameCode, Message: reason.Message, Op: -1}
	p.stop()
	close(p.notices())
	close(p.done)
}

func (p *Player) keepConnected(life context.Context) *wire.Reason {
	turn := rand.N(1 << 20)
	failures := 0
	since := time.Now()
	udpWorks := false
	for {
		nodes := p.core.Nodes // only this goroutine changes them
		node := nodes[turn%len(nodes)]
		round := failures / len(nodes)
		address := node.UDP
		dial := p.dialUDP
		overUDP := !p.config.WebSocket && (udpWorks || round%2 == 0)
		if !overUDP {
			address = node.WebSocket
			dial = p.dialWebSocket
		}
		reason, answered, joined := p.connect(life, address, dial)
		udpWorks = udpWorks || overUDP && answered
		turn = turn + 1
		failures = failures + 1
		if joined {
			failures = 0
			since = time.Now()
		}
		switch {
		case life.Err() != nil && reason.Retry && failures > 1:
			return &wire.Reason{Code: reason.Code, Message: fmt.Sprintf("cannot play at %s: %s", address, reason.Message)}
		case life.Err() != nil:
			return errClosed
		case !reason.Retry:
			return reason
		case time.Since(since) > cmp.Or(p.config.RetryFor, defaultRetryFor):
			return &wire.Reason{Code: string(client.ErrUnavailable), Message: fmt.Sprintf("cannot play at %s: %s", address, reason.Message)}
		}
		select {
		case <-time.After(rand.N(min(firstPause<<min(failures/len(nodes), 8), maxPause))):
		case <-life.Done():
		}
	}
}

// connect makes one connection, and reads it until it ends.
func (p *Player) connect(life context.Context, address string, dial func(context.Context, string) (io.ReadWriteCloser, error)) (_ *wire.Reason, answered, joined bool) {
	ctx, cancel := context.WithTimeout(life, dialTimeout)
	socket, err := dial(ctx, address)
	cancel()
	if err != nil {
		return unreachable(err), false, false
	}
	defer socket.Close()
	defer context.AfterFunc(life, func() { _ = socket.Close() })()
	p.change(func(now time.Duration) {
		p.socket = socket
		p.ended = nil
		p.timerAt = 0
		if p.core.Dial(now) != nil {
			p.end(wire.BadTicket)
		}
	})
	for buf := make([]byte, transport.MaxPacket+1); err == nil; {
		var n int
		n, err = socket.Read(buf)
		if err == nil {
			p.change(func(now time.Duration) { joined = p.receive(buf[:n], now, address, joined) })
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.socket, answered = nil, p.core.Answered()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.core.HangUp()
	return cmp.Or(p.ended, unreachable(err)), answered, joined
}

func (p *Player) receive(packet []byte, now time.Duration, address string, wasJoined bool) (joined bool) {
	p.status.BytesIn = p.status.BytesIn + int64(len(packet)+headerBytes)
	p.status.PacketsIn = p.status.PacketsIn + 1
	if p.ended != nil {
		return wasJoined
	}
	if reason := p.core.Receive(packet, now); reason != nil {
		p.end(reason)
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

// end makes the reader give the connection up.
func (p *Player) end(reason *wire.Reason) {
	p.ended = reason
	_ = p.socket.Close()
}

// flush sends what is due, and sets the timer for what will be.
func (p *Player) flush(now time.Duration) {
	for p.socket != nil && p.ended == nil {
		packet, reason := p.core.Poll(p.outgoing, now)
		if reason != nil {
			p.end(reason)
		} else if packet == nil {
			p.wakeAt(p.core.DueAt(), now)
			return
		} else if _, err := p.socket.Write(packet); err != nil {
			p.end(unreachable(err))
		} else if p.status.BytesOut += int64(len(packet) + headerBytes); packet[0] == transport.TypeSealed {
			p.outgoing = packet
		}
	}
}

// wakeAt leaves a timer that is early alone: it is set again when it fires.
func (p *Player) wakeAt(at, now time.Duration) {
	if p.timerAt > now && p.timerAt <= at {
		return
	}
	p.timerAt = at
	if p.timer == nil {
		p.timer = time.AfterFunc(at-now, func() { p.change(func(time.Duration) { p.timerAt = 0 }) })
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

// webSocket has a packet in each message.
type webSocket struct{ *websocket.Conn }

func (p *Player) dialWebSocket(ctx context.Context, url string) (io.ReadWriteCloser, error) {
	c, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: &http.Client{Transport: p.config.HTTP}}) //nolint:bodyclose // the library has closed it
	if err == nil {
		c.SetReadLimit(transport.MaxPacket)
	}
	return webSocket{c}, err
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
