package serve

import (
	"net"
	"testing"

	"github.com/worlddb/worldd/internal/server/api"
)

func TestGuestsAreOnOnlyForALoopbackListenerUnlessAskedFor(t *testing.T) {
	for _, c := range []struct {
		listener string
		options  options
		want     api.GuestPolicy
	}{
		{"127.0.0.1", options{}, api.LocalGuests},
		{"::1", options{}, api.LocalGuests},
		{"0.0.0.0", options{}, api.NoGuests},
		{"192.0.2.1", options{}, api.NoGuests},
		{"127.0.0.1", options{advertise: "play.example.com"}, api.NoGuests},
		{"127.0.0.1", options{advertiseWebSocket: "wss://play.example.com/connect"}, api.NoGuests},
		{"127.0.0.1", options{guestsGiven: true}, api.NoGuests},
		{"0.0.0.0", options{guests: true, guestsGiven: true}, api.AllGuests},
	} {
		if got := c.options.guestPolicy(&net.TCPAddr{IP: net.ParseIP(c.listener)}); got != c.want {
			t.Errorf("%s with %+v: got %d, want %d", c.listener, c.options, got, c.want)
		}
	}
}
