package serve

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

// A bare proxy_pass of nginx speaks HTTP/1.0, in which a streamed reply ends when its connection closes. A feed, an export
// or a search of history that a crash has cut off would then pass for a whole one. So until such a reply is complete,
// its connection is set to close with a reset, which a proxy passes on as a failure. The kernel does so for a killed process too.

type connKey struct{}

func rememberConn(ctx context.Context, conn net.Conn) context.Context {
	secure, isTLS := conn.(*tls.Conn)
	if isTLS {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// The arguments of [net.TCPConn.SetLinger].
const (
	closeWithReset = 0
	closeInOrder   = -1
)

func resetUnfinished(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoAtLeast(1, 1) {
			next.ServeHTTP(w, r)
			return
		}
		conn, isTCP := r.Context().Value(connKey{}).(*net.TCPConn)
		if !isTCP {
			next.ServeHTTP(w, r)
			return
		}
		_ = conn.SetLinger(closeWithReset) // it fails only if the connection has gone
		next.ServeHTTP(w, r)
		if http.NewResponseController(w).Flush() == nil {
			_ = conn.SetLinger(closeInOrder)
		}
	})
}
