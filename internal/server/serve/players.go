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
	// socketBufferBytes is enough for a frame's packets and their acknowledgements. The system may allow less.
	socketBufferBytes = 8 << 20
)

// checkPlayers validates the flags that concern players.
func (o *options) checkPlayers() error {
	if o.playerBudget < gateway.MinBudget || o.playerBudget > gateway.MaxBudget {
		return fmt.Errorf("--player-budget is bytes a second, from %d to %d", gateway.MinBudget, gateway.MaxBudget)
	}
	if o.advertiseWebSocket != "" && !isWebSocketURL(o.advertiseWebSocket) {
		return fmt.Errorf("--advertise-websocket %q is not a URL like wss://play.example.com%s",
			o.advertiseWebSocket, gateway.WebSocketPath)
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

func isWebSocketURL(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" {
		return false
	}
	return parsed.Scheme == "ws" || parsed.Scheme == "wss"
}

// splitAdvertised parses the value of --advertise, which is HOST or HOST:PORT. Without a port, it returns "" for that.
func splitAdvertised(text string) (host, port string, err error) {
	host, port, err = net.SplitHostPort(text)
	hasPort := err == nil
	if !hasPort {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	}
	if !isReachableHost(host) || (hasPort && !isPort(port)) {
		return "", "", fmt.Errorf(
			"--advertise %q: give the host by which players reach this node, or HOST:PORT if its UDP port is mapped", text)
	}
	return host, port, nil
}

// isReachableHost reports whether host is a specific IP address, or looks like a host name.
func isReachableHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !address.IsUnspecified()
	}
	return host != "" && !strings.ContainsAny(host, ":/@?#,[] \t")
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port != 0
}

// isPrivate reports whether only this machine reaches the API. A server that advertises an address is taken to be
// behind a proxy.
func (o *options) isPrivate(httpAddr *net.TCPAddr) bool {
	return httpAddr.IP.IsLoopback() && o.advertise == "" && o.advertiseWebSocket == ""
}

// guestPolicy follows --guests. Without that flag, only a private server takes guests, and only local ones.
func (o *options) guestPolicy(httpAddr *net.TCPAddr) api.GuestPolicy {
	switch {
	case o.guests:
		return api.AllGuests
	case o.guestsGiven || !o.isPrivate(httpAddr):
		return api.NoGuests
	}
	return api.LocalGuests
}

// listenUDP opens the players' socket. If the default port is in use, as by a second server on this machine, it takes
// any free port. That works because tickets name the port.
func (o *options) listenUDP(log *slog.Logger) (*net.UDPConn, error) {
	conn, err := net.ListenPacket("udp", o.udpAddress)
	if errors.Is(err, syscall.EADDRINUSE) && !o.udpGiven {
		log.Warn("the default UDP port is in use, so this server takes another, " +
			"and its players may not outlast a restart; give --udp to choose one")
		conn, err = net.ListenPacket("udp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, listenError("--udp", o.udpAddress, err)
	}
	socket := conn.(*net.UDPConn)
	// A smaller buffer only loses packets sooner, so a failure here is no error.
	_ = socket.SetReadBuffer(socketBufferBytes)
	_ = socket.SetWriteBuffer(socketBufferBytes)
	return socket, nil
}

// playerAddress returns where players reach this node, given the addresses on which it listens.
func (o *options) playerAddress(udpAddr, httpAddr net.Addr) cluster.PlayerAddress {
	_, mappedUDPPort, _ := splitAdvertised(o.advertise)
	address := cluster.PlayerAddress{UDP: o.publicAddress(udpAddr, mappedUDPPort), WebSocket: o.advertiseWebSocket}
	if address.WebSocket == "" {
		plainURL := "ws://" + o.publicAddress(httpAddr, "") + gateway.WebSocketPath
		address.WebSocket = o.https.browserURL(plainURL, o.advertise)
	}
	return address
}

// publicAddress returns the HOST:PORT by which players reach a listener. mappedPort, if given, replaces its port.
//
// The host is the advertised one, or else the listener's, or else the node's in its cluster. A single node that listens
// on every address and advertises none leaves the host empty. Each ticket then names the host at which it was
// requested.
func (o *options) publicAddress(listener net.Addr, mappedPort string) string {
	own := netip.MustParseAddrPort(listener.String())
	host, _, _ := splitAdvertised(o.advertise)
	if host == "" && !own.Addr().IsUnspecified() {
		host = own.Addr().String()
	}
	if host == "" {
		host, _, _ = net.SplitHostPort(o.cluster.Address)
	}
	port := cmp.Or(mappedPort, strconv.Itoa(int(own.Port())))
	return net.JoinHostPort(host, port)
}
