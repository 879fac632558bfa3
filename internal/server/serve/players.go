package serve

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/server/api"
)

const (
	defaultUDP = "127.0.0.1:7701"
	// socketBuffer holds a frame's packets, and their acknowledgements. The system may allow less.
	socketBuffer = 8 << 20
)

// splitAdvertised takes a host, or a host and a port.
func splitAdvertised(text string) (host, port string, err error) {
	host, port, err = net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		host = ""
	}
	address, err := netip.ParseAddr(host)
	if host == "" || address.IsUnspecified() || err != nil && strings.ContainsAny(host, ":/@?#,[] \t") {
		return "", "", fmt.Errorf("--advertise %q: give the host by which players reach this node, or HOST:PORT if its UDP port is mapped", text)
	}
	return host, port, nil
}

func (o *options) checkPlayers() error {
	if o.playerBudget < gateway.MinBudget || o.playerBudget > gateway.MaxBudget {
		return fmt.Errorf("--player-budget is bytes a second, from %d to %d", gateway.MinBudget, gateway.MaxBudget)
	}
	if u, err := url.Parse(o.advertiseWebSocket); o.advertiseWebSocket != "" && (err != nil || u.Hostname() == "" || u.Scheme != "ws" && u.Scheme != "wss") {
		return fmt.Errorf("--advertise-websocket %q is not a URL like wss://play.example.com%s", o.advertiseWebSocket, gateway.WebSocketPath)
	}
	if o.guests && o.game.Page() == nil {
		return errors.New("--guests: this game has no page for them")
	}
	if o.advertise == "" {
		return nil
	}
	_, _, err := splitAdvertised(o.advertise)
	return err
}

// isPrivate reports whether only this machine reaches the API. A server that advertises itself is taken to be behind a proxy.
func (o *options) isPrivate(http *net.TCPAddr) bool {
	return http.IP.IsLoopback() && o.advertise == "" && o.advertiseWebSocket == ""
}

func (o *options) guestPolicy(http *net.TCPAddr) api.Guests {
	switch {
	case o.guests:
		return api.AllGuests
	case o.guestsGiven || !o.isPrivate(http):
		return api.NoGuests
	}
	return api.LocalGuests
}

// listenUDP takes any port if the default one is in use, as by a second server on this machine. Tickets name it.
func (o *options) listenUDP(log *slog.Logger) (*net.UDPConn, error) {
	listener, err := net.ListenPacket("udp", o.udp)
	if errors.Is(err, syscall.EADDRINUSE) && !o.udpGiven {
		log.Warn("the default UDP port is in use, so this server takes another, and its players may not outlast a restart; give --udp to choose one")
		listener, err = net.ListenPacket("udp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, listenError("--udp", o.udp, err)
	}
	socket := listener.(*net.UDPConn)
	_ = socket.SetReadBuffer(socketBuffer)
	_ = socket.SetWriteBuffer(socketBuffer) // less only loses packets sooner
	return socket, nil
}

// entrance returns where players reach this node. A single node that listens on every
// address and advertises none leaves the host out: each ticket then has the one by which it was asked for.
func (o *options) entrance(udp, http net.Addr) cluster.PlayerAddress {
	advertised, udpPort, _ := splitAdvertised(o.advertise)
	reach := func(listener net.Addr, port string) string {
		own := netip.MustParseAddrPort(listener.String())
		host := advertised
		if host == "" && !own.Addr().IsUnspecified() {
			host = own.Addr().String()
		} else if host == "" {
			host, _, _ = net.SplitHostPort(o.cluster.Address)
		}
		return net.JoinHostPort(host, cmp.Or(port, strconv.Itoa(int(own.Port()))))
	}
	entrance := cluster.PlayerAddress{UDP: reach(udp, udpPort), WebSocket: o.advertiseWebSocket}
	if entrance.WebSocket == "" {
		entrance.WebSocket = o.https.link("ws://"+reach(http, "")+gateway.WebSocketPath, o.advertise)
	}
	return entrance
}
