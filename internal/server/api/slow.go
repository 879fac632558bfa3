package api

import (
	"net/http"
	"sync"
	"time"
)

// A caller is slow once it lags maxLag behind a pace of minBytesPerSecond. Being ahead earns it no credit, so a
// caller that stops is slow after maxLag, however much it has sent or read.
const (
	minBytesPerSecond = 256 << 10
	maxLag            = time.Second
)

var errCutOff = overloaded("this request was slow to send or to read, and others needed its room")

// direction says which way the server is moving bytes on a connection.
type direction int

const (
	idle direction = iota
	receiving
	sending
)

// callerConn is a request's connection to its caller. It measures how far the caller lags, so that another request
// that needs the room can cut a slow caller off.
type callerConn struct {
	w http.ResponseWriter

	mu       sync.Mutex
	way      direction     // of the transfer that is under way
	since    time.Time     // when that transfer began
	lag      time.Duration // from the transfers that have ended
	isCutOff bool
}

// transfer times one read from the caller or one write to it. move does the I/O, and returns the bytes moved.
func (c *callerConn) transfer(way direction, move func() (int, error)) (int, error) {
	c.mu.Lock()
	c.way = way
	c.since = time.Now()
	c.mu.Unlock()

	n, err := move()

	c.mu.Lock()
	defer c.mu.Unlock()
	allowed := time.Duration(n) * time.Second / minBytesPerSecond
	c.lag = max(c.lag+time.Since(c.since)-allowed, 0)
	c.way = idle
	if c.isCutOff {
		c.isCutOff = false
		return n, errCutOff
	}
	return n, err
}

// cutOffIfSlow reports whether the caller is slow, and if so ends the transfer that is under way. Any goroutine may
// call it.
func (c *callerConn) cutOffIfSlow() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.way == idle || c.lag+time.Since(c.since) < maxLag {
		return false
	}
	if c.isCutOff {
		return true
	}
	c.isCutOff = true
	// The handler is inside transfer, so its writer is still valid. An error means that the connection has closed.
	control := http.NewResponseController(c.w)
	if c.way == receiving {
		_ = control.SetReadDeadline(time.Now())
	} else {
		_ = control.SetWriteDeadline(time.Now())
	}
	return true
}

// replyWriter records a reply's status, and sends its body in pieces so that the caller's pace can be measured.
type replyWriter struct {
	http.ResponseWriter
	share  *share
	status int
}

const pieceBytes = 64 << 10

// WriteHeader implements [http.ResponseWriter].
func (w *replyWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Write implements [http.ResponseWriter].
func (w *replyWriter) Write(body []byte) (written int, err error) {
	for written < len(body) {
		piece := body[written:min(written+pieceBytes, len(body))]
		n, err := w.share.transfer(sending, func() (int, error) { return w.ResponseWriter.Write(piece) })
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// FlushError is called by [http.ResponseController.Flush].
func (w *replyWriter) FlushError() error {
	_, err := w.share.transfer(sending, func() (int, error) {
		return 0, http.NewResponseController(w.ResponseWriter).Flush()
	})
	return err
}

// Unwrap lets an [http.ResponseController] reach the connection's deadlines.
func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
