package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/worlddb/worldd/space"
)

// TicketRequest says whom a ticket is for.
type TicketRequest struct {
	Account string `json:"account"`
	// Character is "main" by default.
	Character string `json:"character,omitempty"`
	// Position, if set, is where in the open world the character is put as it logs in.
	Position *space.Vec `json:"position,omitempty"`
	// ExpiresIn is rounded up to seconds. The default is 2 minutes, and the most an hour.
	ExpiresIn time.Duration `json:"-"`
}

// Ticket returns one with which a player logs in once. Give it only to a player whom the service has authenticated as that account.
func (c *Client) Ticket(ctx context.Context, req TicketRequest) (string, error) {
	body, _ := json.Marshal(struct { // it has only strings and numbers
		TicketRequest
		Seconds int64 `json:"expires_in,omitempty"`
	}{req, int64((req.ExpiresIn + time.Second - 1) / time.Second)})
	reply, err := ask[struct{ Ticket string }](ctx, c, http.MethodPost, "/v1/tickets", body)
	return reply.Ticket, err
}
