package api

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// authenticated wraps a route that needs a token. It checks the caller, the query and the number of running requests.
func (s *Server) authenticated(rt route) http.HandlerFunc {
	return s.tracked(rt.path, func(w http.ResponseWriter, r *http.Request) error {
		r, err := s.authenticate(r)
		if err != nil {
			return err
		}
		if err := cmp.Or(authorize(r, rt), checkQuery(r, rt.params)); err != nil {
			return err
		}

		if s.requests.used.Load() >= crowdedRequests {
			s.resources.cutOffSlowRequests()
		}
		if !s.requests.tryAcquire(1) {
			return overloaded("requests")
		}
		defer s.requests.release(1)
		return rt.handle(s, w, r)
	})
}

// anonymous wraps a route that needs no token. Such routes have a limit of their own, so that strangers cannot use
// up the API's.
func (s *Server) anonymous(path string, handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return s.tracked(path, func(w http.ResponseWriter, r *http.Request) error {
		if shareOf(r).acquirePermit(&s.anonymousRequests, "pages") != nil {
			return tooManyRequests("the server is busy: try again in a moment")
		}
		return handle(w, r)
	})
}

// tracked gives each request its share of the resources, sends the error that handle returns, and counts the reply in
// the metrics of path.
func (s *Server) tracked(path string, handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	counts := s.node.Metrics.Requests.MustCurryWith(prometheus.Labels{"route": path})
	return func(plain http.ResponseWriter, r *http.Request) {
		sh, r := s.resources.openShare(plain, r)
		defer sh.close()

		w := &replyWriter{ResponseWriter: plain, share: sh, status: http.StatusOK}
		err := handle(w, r)
		isAborted := errors.Is(err, errReplyAborted)
		if err != nil && !isAborted {
			s.writeError(w, err)
		}
		counts.WithLabelValues(strconv.Itoa(w.status)).Inc()
		if isAborted {
			panic(http.ErrAbortHandler) // net/http closes the connection, and logs nothing
		}
	}
}
