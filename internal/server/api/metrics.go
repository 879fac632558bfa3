package api

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	metricsPath = "/metrics"
	maxScrapes  = 8
)

// metricsRoute serves /metrics. They include the money supply, so by default a caller needs a token, of any role.
type metricsRoute struct {
	handler     http.Handler
	openToLocal bool
}

func (s *Server) routeMetrics() {
	s.metrics.handler = promhttp.HandlerFor(s.node.Metrics.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
	s.mux.HandleFunc("GET "+metricsPath, s.getMetrics)
}

// OpenMetricsToLocal lets programs on this machine read the metrics without a token. It is for a server that is private.
func (s *Server) OpenMetricsToLocal() { s.metrics.openToLocal = true }

// ForMonitors returns the handler for a listener that only monitoring can reach. It serves nothing else, and needs no token.
func (s *Server) ForMonitors() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+metricsPath, s.metrics.handler)
	return mux
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request) {
	err := s.admitMonitor(r)
	if err != nil {
		s.writeError(w, err)
		return
	}
	s.metrics.handler.ServeHTTP(w, r)
}

func (s *Server) admitMonitor(r *http.Request) error {
	if s.metrics.openToLocal && isLocal(r) {
		return nil
	}
	if r.Header.Get("Authorization") == "" {
		return unauthenticated("the metrics need a token here: send Authorization: Bearer TOKEN, or give them a private listener with --metrics")
	}
	_, err := s.authenticate(r)
	return err
}
