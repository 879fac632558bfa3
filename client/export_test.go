package client

import "time"

// ShiftClock makes the client's own clock wrong. It must be called before the client is used.
func (c *Client) ShiftClock(by time.Duration) {
	c.localTime = func() time.Time { return time.Now().Add(by) }
}
