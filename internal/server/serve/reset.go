package serve

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

type connKey struct{}

// rememberConn is an [http.Server.ConnContext]. It stores the connection, without its TLS, for resetUnfinished.
func rememberConn(ctx context.Context, conn net.Conn) context.Context {
	if secure, isTLS := conn.(*tls.Conn); isTLS {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// These are arguments for [net.TCPConn.SetLinger].
const (
	closeWithReset  = 0
	closeGracefully = -1
)

// resetUnfinished makes an HTTP/1.0 connection close with a TCP reset if its reply is not complete.
//
// A bare proxy_pass in nginx speaks HTTP/1.0, in which a streamed reply ends when its connection closes. A feed, an
// export or a search of history that a crash has cut short would then pass for a whole one. A proxy passes a reset on
// as a failure, and the kernel sends the reset even for a process that has been killed.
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
		if err := http.NewResponseController(w).Flush(); err == nil {
			_ = conn.SetLinger(closeGracefully)
		}
	})
}
