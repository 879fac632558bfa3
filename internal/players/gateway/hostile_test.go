package gateway_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

func TestBadPacketsAreDroppedAndCounted(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		c := r.login("alice")
		c.Write((&wire.Command{Number: 1, Name: "earn", Args: []byte("5")}).Append(nil), 0)
		good := c.packet(nil)
		expect := func(cause string, packets ...[]byte) {
			t.Helper()
			all := r.metric("worldd_packets_dropped_total", "")
			own := r.metric("worldd_packets_dropped_total", cause)
			for _, packet := range packets {
				c.write(packet)
			}
			time.Sleep(time.Millisecond)
			if n := float64(
				len(packets),
			); r.metric("worldd_packets_dropped_total", "") != all+n ||
				r.metric("worldd_packets_dropped_total", cause) != own+n {
				t.Errorf("not all of %d packets were counted as %s", len(packets), cause)
			}
		}
		flipped := func(from, to int) (packets [][]byte) {
			for i := from; i < to; i++ {
				packets = append(packets, slices.Clone(good))
				packets[i-from][i] ^= 0x40
			}
			return packets
		}
		expect("unknown", flipped(0, 5)...)
		expect("forged", flipped(5, len(good))...)
		expect("forged", good[:len(good)-1], append(slices.Clone(good), 0))
		expect("truncated", nil, good[:1], good[:30], c.handshake.Hello()[:transport.MinHello-1])
		expect("oversized", append(slices.Clone(good), make([]byte, transport.MaxPacket)...))
		c.write(good)
		expect("replayed", good, good)
		c.keepUp(time.Second)
		if c.closed != nil || !strings.Contains(r.Account("alice"), `"gold":"5"`) {
			t.Errorf("in the end: %v, %s", c.closed, r.Account("alice"))
		}
	})
}

func TestAClientOfAnotherVersionIsToldWhy(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		for version, want := range map[byte]string{
			0: "client_outdated: this client is too old for the server: update the game",
			2: "server_outdated",
		} {
			c := r.dial("alice")
			c.handshake.Hello()[1] = version
			if reason, is := errors.AsType[*wire.Reason](
				c.shake(),
			); !is || !strings.HasPrefix(reason.Error(), want) ||
				reason.Retry {
				t.Errorf("version %d is told %v", version, reason)
			}
		}
	})
}

func TestAnUnverifiedAddressGetsNoMoreThanItSent(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		for range 100 {
			r.spawn(100, 100, strings.Repeat("x", 1000)) // so that there is much to send
		}
		c := r.login("alice")
		stranger := r.dial("bob")
		must(t, stranger.shake())
		old := slices.Clone(stranger.handshake.Hello())
		old[1] = 0
		// The first has another address's cookie. The last ones are a real client's, which claims to be elsewhere.
		packets := [][]byte{stranger.handshake.Hello(), old, {transport.TypeHello}, c.packet(nil)}
		c.Cookie = (*transport.Cookie)(c.handshake.Hello()[10:])
		for i, packet := range append(packets, c.packet(nil)) {
			victim := netip.AddrPortFrom(netip.MustParseAddr("198.51.100.7"), uint16(i))
			_ = r.gateway.Receive(slices.Clone(packet), victim)
			time.Sleep(time.Second)
			if _, down := r.traffic(victim); size(down) > len(packet) || len(down) > 1 || len(down) == 0 && len(packet) > 1 {
				t.Errorf("packet %d of %d bytes drew %d of %d bytes", i, len(packet), len(down), size(down))
			}
		}
	})
}

func TestAReplayedHelloLogsNobodyInOrOut(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 1, 1)
		bob := r.dial("bob")
		must(t, bob.shake())
		up, _ := r.traffic(a.address())
		for range 3 {
			for _, d := range up {
				_ = r.gateway.Receive(slices.Clone(d.data), d.address)
			}
			time.Sleep(3 * time.Second)
		}
		must(t, a.call("earn", 1))
		if a.Status().Reconnects > 0 || r.online("bob") {
			t.Errorf("%+v; bob is online: %v", a.Status(), r.online("bob"))
		}
	})
}

func TestAReplayedHelloDisplacesNoHandshake(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		c := r.dial("alice")
		thief := &raw{path: &path{network: r.network}}
		must(t, c.shake())
		_, _ = thief.dial(t.Context(), "")
		for _, token := range []byte{0, 1} {
			hello := slices.Clone(c.handshake.Hello())
			hello[2] ^= token
			thief.write(hello)
			copy(hello[10:], (<-thief.socket.in).data[9:])
			thief.write(hello)
			if kind := (<-thief.socket.in).data[0]; kind != 3+token {
				t.Errorf("the thief is sent a packet of type %d", kind)
			}
		}
		c.keepUp(time.Second)
		if !r.online("alice") {
			t.Error("the real client was not logged in")
		}
	})
}

// A pair would repeat only if a handshake's keys did, or a counter under them.
func TestNoKeyAndNonceRepeat(t *testing.T) {
	seeded(t, 2, 30, func(t *testing.T, r *rig) {
		storm := conditions{loss: 0.2, duplicates: 0.3, delay: 30 * time.Millisecond, jitter: 400 * time.Millisecond}
		a := r.joinIn(storm, "alice", 1, 1)
		for round := range 6 {
			must(t, a.call("earn", 1))
			a.set(cutOff)
			if round%2 == 0 {
				r.crash(0)
			}
			time.Sleep(4 * time.Second)
			a.set(storm)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		uses := map[string]string{}
		accepts := map[netip.AddrPort]int{}
		for direction, datagrams := range [][]datagram{r.up, r.down} {
			for _, d := range datagrams {
				var name string
				switch p := d.data; p[0] {
				case transport.TypeHello:
					name = fmt.Sprintf("the ephemeral key %x", p[26:58])
					d.data = p[26:]
				case 3:
					name = fmt.Sprintf("the ephemeral key %x", p[9:41])
					if uses[name] == "" {
						accepts[d.address]++
					}
				case transport.TypeSealed:
					name = fmt.Sprintf(
						"the counter %d of %v, way %d",
						binary.LittleEndian.Uint32(p[5-4*direction:]),
						d.address,
						direction,
					)
				default:
					continue
				}
				if was := uses[name]; was != "" &&
					(was != string(d.data) || d.data[0] == transport.TypeSealed && strings.Contains(name, "counter")) {
					t.Fatalf("%s was used twice", name)
				}
				uses[name] = string(d.data)
			}
		}
		if len(accepts) < 6 || len(uses) < 100 {
			t.Errorf("only %d handshakes and %d packets were seen", len(accepts), len(uses))
		}
	})
}

func TestAConnectionIsHeldToItsRates(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		c := r.login("alice")
		other := r.join("bob", 1, 1)
		taken := func(message []byte) (packets, bytes int) {
			time.Sleep(time.Second)
			for range 4000 {
				if message != nil && c.Backlog() == 0 {
					c.Write(message, 0)
				}
				if packet := c.packet(nil); r.gateway.Receive(packet, c.address()) == nil {
					packets = packets + 1
					bytes = bytes + len(packet)
				}
				time.Sleep(time.Millisecond)
				c.read()
				c.Settle(c.now(), func(uint32) {})
			}
			return packets, bytes
		}
		// Four seconds' worth, and the half that may come at once.
		if packets, _ := taken(nil); packets > gateway.MaxPacketRate*9/2 || packets < gateway.MaxPacketRate*4 {
			t.Errorf("%d small packets were taken", packets)
		}
		if _, bytes := taken(
			append([]byte{200}, make([]byte, 8000)...),
		); bytes > gateway.MaxByteRate*9/2 ||
			bytes < gateway.MaxByteRate*3 {
			t.Errorf("%d bytes were taken", bytes)
		}
		for range 100 {
			c.write(c.packet(nil))
		}
		must(t, other.call("earn", 1))
		if c.closed != nil || r.metric("worldd_packets_dropped_total", "rate_limited") < 80 {
			t.Errorf("closed: %v", c.closed)
		}
	})
}

func TestBreakingTheProtocolEndsTheConnection(t *testing.T) {
	command := func(number int64, name string, size int) []byte {
		return (&wire.Command{Number: number, Name: name, Args: make([]byte, size)}).Append(nil)
	}
	var beyondWindow [][]byte
	for i := range int64(contract.CommandWindow + 1) {
		beyondWindow = append(beyondWindow, command(i+1, "earn", 0))
	}
	bubble(t, func(t *testing.T, r *rig) {
		for name, messages := range map[string][][]byte{
			"a gap":              {command(2, "earn", 0)},
			"a repeat":           {command(1, "earn", 0), command(1, "earn", 0)},
			"too many":           beyondWindow,
			"too long":           {command(1, "earn", 9000)},
			"a long name":        {command(1, strings.Repeat("x", 129), 0)},
			"no UTF-8":           {command(1, "\xff", 0)},
			"cut short":          {command(1, "earn", 9)[:9]},
			"empty":              {{}},
			"an answer not sent": {(&wire.Command{Number: 1, LastAnswer: 1}).Append(nil)},
		} {
			c := r.login("alice")
			for _, m := range messages {
				c.Write(m, 0)
			}
			c.keepUp(time.Second)
			if c.closed == nil || c.closed.Code != "protocol_error" {
				t.Errorf("%s: %v", name, c.closed)
			}
		}
		c := r.login("alice")
		c.write(c.packet(wire.AppendInputs(nil, make([]wire.Input, 1))))
		c.keepUp(time.Second)
		if c.closed == nil {
			t.Error("an input with no number was taken")
		}
	})
}

func TestAStalledReaderIsDroppedAndHoldsLittle(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.spawnCrowd(1100)
		c := r.login("alice")
		other := r.join("bob", 400, 400)
		c.keepUp(3 * time.Second)
		// It has a full view and the largest of all else, and from now on it only sends.
		c.Write((&wire.Command{Number: 1, Name: "repeat", Args: []byte(`{"Text":"x","Times":16380}`)}).Append(nil), 0)
		c.Write((&wire.Command{Number: 2, Name: "repeat", Args: make([]byte, contract.MaxArgsBytes)}).Append(nil), 0)
		most := 0
		for i := range 240 {
			c.write(c.packet(nil))
			if i%10 == 0 {
				r.do(func(tx *worldd.Tx) {
					r.say.Send(tx, worldd.ToPlayer("alice"), strings.Repeat("x", 1000))
					r.look.Set(tx, r.mobs[i], strings.Repeat("x", 16_000))
					tx.Despawn(r.mobs[500+i])
				})
			}
			began := time.Now()
			must(t, other.call("earn", 1))
			if time.Since(began) > 150*time.Millisecond {
				t.Fatalf("another's command took %v", time.Since(began))
			}
			most = max(most, r.gateway.MostHeld())
		}
		c.read()
		if c.closed == nil || c.closed.Code != "stalled" || most > 64<<10 || most < 30<<10 {
			t.Errorf("it held %d bytes, and ended with %v", most, c.closed)
		}
	})
}

// FuzzPlayer sends any messages and inputs on a real connection, and the same bytes unsealed.
func FuzzPlayer(f *testing.F) {
	f.Add(
		(&wire.Command{Number: 1, Name: "earn", Args: []byte("5")}).Append(nil),
		wire.AppendInputs(nil, []wire.Input{{Number: 1, Steer: space.Vec{X: -1 << 31}}}),
	)
	f.Add(wire.KindTarget.Append(nil, 1), []byte{transport.TypeSealed})
	f.Add(wire.KindLogout.Append(nil), append([]byte{transport.TypeHello, 1}, make([]byte, 300)...))
	f.Fuzz(func(t *testing.T, message, state []byte) {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 0)
			c := r.login("alice")
			other := r.join("bob", 100, 100)
			c.write(message)
			c.write(state)
			c.Write(message, 0)
			c.write(c.packet(state[:min(len(state), 900)]))
			c.keepUp(500 * time.Millisecond)
			must(t, other.call("earn", 1))
		})
	})
}
