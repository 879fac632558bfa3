package api

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	metricsPath = "/metrics"
	maxScrapes  = 8 // at once
)

// metricsRoute serves /metrics. The metrics include the money supply, so by default a caller needs a token, of any
// role.
type metricsRoute struct {
	handler       http.Handler
	isOpenToLocal bool
}

func (s *Server) addMetricsRoute() {
	options := promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}
	s.metrics.handler = promhttp.HandlerFor(s.node.Metrics.Registry, options)
	s.mux.HandleFunc("GET "+metricsPath, s.getMetrics)
}

// OpenMetricsToLocal lets programs on this machine read the metrics without a token. Call it only for a server that no
// other machine can reach.
func (s *Server) OpenMetricsToLocal() { s.metrics.isOpenToLocal = true }

// ForMonitors returns the handler for a listener that only monitoring can reach. It serves only the metrics, and asks
// for no token.
func (s *Server) ForMonitors() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+metricsPath, s.metrics.handler)
	return mux
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request) {
	if err := s.checkMetricsAccess(r); err != nil {
		s.writeError(w, err)
		return
	}
	s.metrics.handler.ServeHTTP(w, r)
}

func (s *Server) checkMetricsAccess(r *http.Request) error {
	if s.metrics.isOpenToLocal && isLocal(r) {
		return nil
	}
	if r.Header.Get("Authorization") == "" {
		return unauthenticated("the metrics need a token here: " +
			"send Authorization: Bearer TOKEN, or give them a private listener with --metrics")
	}
	_, err := s.authenticate(r)
	return err
}
