package serve

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/server/api"
)

const (
	headerTimeout = 10 * time.Second
	// transferTimeout bounds the sending of a body or a reply, so that a slow caller cannot hold memory for long.
	transferTimeout = time.Minute
	idleTimeout     = 5 * time.Minute
	// firstByteGrace is how long a shutdown waits for a new connection to begin its request.
	firstByteGrace = 100 * time.Millisecond
)

// httpServer is an http.Server whose shutdown does not wait for connections that were never used.
type httpServer struct {
	http.Server
	unused sync.Map // the set of connections that have sent nothing yet
}

func newHTTPServer(handler http.Handler, log *slog.Logger) *httpServer {
	s := &httpServer{Server: http.Server{
		Handler:           resetUnfinished(handler),
		ConnContext:       rememberConn,
		ErrorLog:          slog.NewLogLogger(quietHandshakes{log.Handler()}, slog.LevelWarn),
		MaxHeaderBytes:    api.MaxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       transferTimeout,
		WriteTimeout:      transferTimeout,
		IdleTimeout:       idleTimeout,
	}}
	s.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.unused.Store(conn, nil)
		} else {
			s.unused.Delete(conn)
		}
	}
	return s
}

// drain stops the server. It lets the requests that are under way finish, until ctx ends.
func (s *httpServer) drain(ctx context.Context) {
	// Clients' pools open connections ahead of need, and net/http would wait five seconds for each to send something.
	timer := time.AfterFunc(firstByteGrace, s.closeUnused)
	defer timer.Stop()
	if err := s.Shutdown(ctx); err != nil {
		_ = s.Close() // cuts off the callers that are too slow
	}
}

func (s *httpServer) closeUnused() {
	for conn := range s.unused.Range {
		_ = conn.(net.Conn).Close()
	}
}

// quietHandshakes logs failed TLS handshakes only at the debug level, since any stranger could otherwise fill the log.
type quietHandshakes struct{ slog.Handler }

// Handle implements [slog.Handler].
func (q quietHandshakes) Handle(ctx context.Context, record slog.Record) error {
	if strings.Contains(record.Message, "TLS handshake error") {
		record.Level = slog.LevelDebug
		if !q.Enabled(ctx, record.Level) {
			return nil
		}
	}
	return q.Handler.Handle(ctx, record)
}
