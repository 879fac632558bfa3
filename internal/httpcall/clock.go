package httpcall

import (
	"net/http"
	"time"
)

// clockReading is the Date header of a reply, and the local time at which the reply came.
type clockReading struct {
	header   string
	server   time.Time
	received time.Time
}

// noteDate remembers the server's time from one of its replies.
func (c *Caller) noteDate(resp *http.Response) {
	header := resp.Header.Get("Date")
	if last := c.clock.Load(); last != nil && last.header == header {
		return
	}
	if server, err := http.ParseTime(header); err == nil {
		c.clock.Store(&clockReading{header: header, server: server, received: time.Now()})
	}
}

// ServerTime returns the present time by the clock of the server that last replied, to about a second. It reports
// false until a server has replied. Setting the local clock does not affect it, since it adds only elapsed time.
func (c *Caller) ServerTime() (now time.Time, isKnown bool) {
	last := c.clock.Load()
	if last == nil {
		return time.Time{}, false
	}
	return last.server.Add(time.Since(last.received)), true
}
