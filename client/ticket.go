package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/worlddb/worldd/space"
)

// TicketRequest says whom a ticket is for. See [Client.Ticket].
type TicketRequest struct {
	// Account must exist. It may be hibernated.
	Account string `json:"account"`
	// Character defaults to "main". A character is created at its first login.
	Character string `json:"character,omitempty"`
	// Position, if set, is where in the open world the character is put as it logs in. By default it returns to where
	// it left.
	Position *space.Vec `json:"position,omitempty"`
	// ExpiresIn is the time in which the player must log in, rounded up to seconds. The default is 2 minutes, and the
	// maximum an hour.
	ExpiresIn time.Duration `json:"-"`
}

// Ticket returns a ticket with which a player can log in once. It includes the nodes' addresses and their public key,
// so the player's client needs nothing else.
//
// Give a ticket only to a player whom your service has authenticated as that account, and over a secure channel.
func (c *Client) Ticket(ctx context.Context, req TicketRequest) (string, error) {
	type request struct {
		TicketRequest
		Seconds int64 `json:"expires_in,omitempty"`
	}
	seconds := int64((req.ExpiresIn + time.Second - 1) / time.Second)
	body, _ := json.Marshal(request{TicketRequest: req, Seconds: seconds}) // strings and numbers cannot fail
	reply, err := ask[struct{ Ticket string }](ctx, c, http.MethodPost, "/v1/tickets", body)
	return reply.Ticket, err
}
