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
	// transferTimeout bounds the sending of a body or a reply, so a slow caller cannot hold memory for long.
	transferTimeout = time.Minute
	idleTimeout     = 5 * time.Minute
	// firstByteGrace is how long a shutdown waits for a new connection to begin its request.
	firstByteGrace = 100 * time.Millisecond
)

type httpServer struct {
	http.Server
	unused sync.Map // the connections that have sent nothing yet
}

func newHTTPServer(handler http.Handler, log *slog.Logger) *httpServer {
	s := &httpServer{Server: http.Server{
		Handler: resetUnfinished(handler), ConnContext: rememberConn,
		ErrorLog: slog.NewLogLogger(quietHandshakes{log.Handler()}, slog.LevelWarn), MaxHeaderBytes: api.MaxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: transferTimeout, WriteTimeout: transferTimeout, IdleTimeout: idleTimeout,
	}}
	s.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.unused.Store(c, nil)
		} else {
			s.unused.Delete(c)
		}
	}
	return s
}

// quietHandshakes keeps failed ones for --log-level debug, or any stranger could fill the log.
type quietHandshakes struct{ slog.Handler }

func (q quietHandshakes) Handle(ctx context.Context, r slog.Record) error {
	if strings.Contains(r.Message, "TLS handshake error") {
		r.Level = slog.LevelDebug
		if !q.Enabled(ctx, r.Level) {
			return nil
		}
	}
	return q.Handler.Handle(ctx, r)
}

// drain lets the requests under way finish, until ctx ends.
func (s *httpServer) drain(ctx context.Context) {
	// Pools open connections ahead of need, and net/http would wait five seconds for each to speak.
	defer time.AfterFunc(firstByteGrace, func() {
		for c := range s.unused.Range {
			_ = c.(net.Conn).Close()
		}
	}).Stop()
	if s.Shutdown(ctx) != nil {
		_ = s.Close() // cuts off the callers that are too slow
	}
}
