package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/players/wire"
)

// closeWith sends a closing packet that has messages in its segment.
func (c *raw) closeWith(messages ...[]byte) {
	const flagsAt, closeFlag = 9, 16
	for _, message := range messages {
		c.Write(message, 0)
	}
	packet := c.Begin(nil, c.now(), 1000)
	packet[flagsAt] |= closeFlag
	c.write(c.Seal(wire.LoggedOut.Append(packet), c.now(), false))
}

func TestTheMessagesOfAClosingPacketAreCarriedOut(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		earn := (&wire.Command{Number: 1, Name: "earn", Args: []byte("5")}).Append(nil)
		r.login("alice").closeWith(earn)
		r.within(time.Second, "the command", func() bool { return strings.Contains(r.Account("alice"), `"gold":"5"`) })

		r.login("bob").closeWith(wire.KindLogout.Append(nil))
		r.within(time.Second, "the logout", func() bool { return !r.online("bob") })
		if !r.online("alice") {
			t.Error("a closing packet with no logout has ended the session")
		}
	})
}
