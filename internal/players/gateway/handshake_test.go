package gateway_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestStaleHellosAreDroppedUnlessNoneWaitsBehind(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		var clients []*raw
		for i := range 5 {
			c := r.dial(fmt.Sprint("p", i))
			c.write(c.handshake.Hello())
			_, err := c.handshake.Receive((<-c.socket.in).data, c.now()) // the cookie
			must(t, err)
			clients = append(clients, c)
		}
		// The hellos have their turns after 0, 300 and, from the third on, 600 ms.
		r.mu.Lock()
		r.sendTime = 300 * time.Millisecond
		r.mu.Unlock()
		for _, c := range clients {
			c.write(c.handshake.Hello())
			time.Sleep(time.Millisecond)
		}
		time.Sleep(2 * time.Second)
		var answers []int
		for _, c := range clients {
			answers = append(answers, len(c.socket.in))
		}
		if busy := r.metric(
			"worldd_packets_dropped_total",
			"busy",
		); !slices.Equal(answers, []int{1, 1, 0, 0, 1}) ||
			busy != 2 {
			t.Fatalf("the clients had %v answers, and %v hellos were counted as dropped", answers, busy)
		}
		must(t, clients[2].shake())
		time.Sleep(time.Second) // the last send ends
	})
}
