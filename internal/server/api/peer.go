package api

import (
	"net/http"
	"sync"
	"time"
)

// A caller is slow once it lags maxLag behind a pace of minBytesPerSecond. Being ahead earns it no credit,
// so one that stops is slow after maxLag, however much it has sent or read.
const (
	minBytesPerSecond = 256 << 10
	maxLag            = time.Second
)

var errCutOff = overloaded("this request was slow to send or to read, and others needed its room")

type direction int

const (
	idle direction = iota
	receiving
	sending
)

// peer is the caller's end of a request. It knows how slow that is, so that another request can cut it off.
type peer struct {
	w http.ResponseWriter

	mu    sync.Mutex
	way   direction // of the transfer that is waiting
	since time.Time // when that began
	lag   time.Duration
	isCut bool
}

// transfer times one read from the caller or one write to it. Move returns the bytes that it has moved.
func (p *peer) transfer(way direction, move func() (int, error)) (int, error) {
	p.mu.Lock()
	p.way = way
	p.since = time.Now()
	p.mu.Unlock()

	n, err := move()

	p.mu.Lock()
	defer p.mu.Unlock()
	earned := time.Duration(n) * time.Second / minBytesPerSecond
	p.lag = max(p.lag+time.Since(p.since)-earned, 0)
	wasCut := p.isCut
	p.way = idle
	p.isCut = false
	if wasCut {
		return n, errCutOff
	}
	return n, err
}

// cutOffIfSlow ends the transfer that is waiting. It is for any goroutine.
func (p *peer) cutOffIfSlow() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.way == idle || p.lag+time.Since(p.since) < maxLag {
		return false
	}
	if p.isCut {
		return true
	}
	p.isCut = true
	// The handler is inside transfer, so its writer is still valid. An error means that the connection has closed.
	control := http.NewResponseController(p.w)
	if p.way == receiving {
		_ = control.SetReadDeadline(time.Now())
	} else {
		_ = control.SetWriteDeadline(time.Now())
	}
	return true
}

// replyWriter notes a reply's status, and sends its body in pieces, so that the caller's pace is known.
type replyWriter struct {
	http.ResponseWriter
	share  *share
	status int
}

const pieceBytes = 64 << 10

func (w *replyWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *replyWriter) Write(body []byte) (written int, err error) {
	for err == nil && written < len(body) {
		piece := body[written:min(written+pieceBytes, len(body))]
		var n int
		n, err = w.share.transfer(sending, func() (int, error) { return w.ResponseWriter.Write(piece) })
		written += n
	}
	return written, err
}

// FlushError is what http.ResponseController calls.
func (w *replyWriter) FlushError() error {
	_, err := w.share.transfer(sending, func() (int, error) { return 0, http.NewResponseController(w.ResponseWriter).Flush() })
	return err
}

func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
