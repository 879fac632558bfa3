package gateway

import (
	"net"
	"net/netip"
	"testing"
	"time"
)

func TestEachPacketOfABatchReachesItsOwnPlayerInOrder(t *testing.T) {
	listen := func(host string) *net.UDPConn {
		conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(host)})
		if err != nil {
			t.Skipf("this machine lacks %s: %v", host, err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		return conn
	}
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			s := newSender(&Gateway{socket: listen(host)})
			players := []*net.UDPConn{listen(host), listen(host), listen(host)}
			const count = 2*packetsInCall + 5
			for i := range count {
				to := players[i%3].LocalAddr().(*net.UDPAddr).AddrPort()
				s.send([]byte{byte(i), 0, 0}[:1+i%2], route{address: to})
				if i%10 == 0 {
					s.send([]byte{0}, route{address: netip.AddrPortFrom(to.Addr(), 0)}) // which the system refuses
				}
			}
			s.flush()
			for i := range count {
				buf := make([]byte, 9)
				if n, err := players[i%3].Read(buf); err != nil || n != 1+i%2 || buf[0] != byte(i) {
					t.Fatalf("packet %d is %v: %v", i, buf[:n], err)
				}
			}
		})
	}
}
