package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// LiveHold is a [Hold] that has not been captured, released or expired.
type LiveHold struct {
	// Hold is the hold's name.
	Hold string `json:"hold"`
	// From is the holder that the goods came from, and go back to.
	From      string    `json:"from"`
	ExpiresAt time.Time `json:"expires_at"`
	Balances  Amounts   `json:"balances"`
	Items     []Item    `json:"items"`
}

// Holds iterates over an account's live holds, in the byte order of their names. It does not wake a hibernated account.
// The iteration ends after an error.
func (c *Client) Holds(ctx context.Context, account string) iter.Seq2[LiveHold, error] {
	type page struct {
		Holds []LiveHold
		Next  string
	}
	return func(yield func(LiveHold, error) bool) {
		query := url.Values{}
		for {
			p, err := get[page](ctx, c, "/v1/accounts/"+escapeSegment(account)+"/holds?"+query.Encode())
			if err != nil {
				yield(LiveHold{}, err)
				return
			}
			for _, hold := range p.Holds {
				if !yield(hold, nil) {
					return
				}
			}
			if p.Next == "" {
				return
			}
			query.Set("after", p.Next)
		}
	}
}
