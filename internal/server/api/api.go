// Package api serves a node's HTTP interface, which openapi.yaml describes. routes.go lists the routes.
//
// The package keeps these invariants:
//
//   - Replies come from the committed world. A read first catches up with the leader, unless it asks for stale=true.
//   - Any node takes any request. A follower forwards a write to the leader, and relays the reply.
//   - A request reserves memory before it allocates in proportion to its input. See memory.go.
//   - A reply that has begun and then fails never looks complete. See stream.go.
//   - Every 64-bit number is sent as a JSON string, which JavaScript reads exactly.
//
// Most routes return a reply struct, which encodeReply prints. The replies that are frequent, streamed, or printed
// while commits wait are appended to a buffer by hand. Such code passes around an "open object": the text of a JSON
// object that still lacks its closing brace, so that more members can follow.
package api

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/internal/system/datadir"
)

// MaxHeaderBytes bounds the headers of a request.
const MaxHeaderBytes = 64 << 10

// These bound the size of a request or a reply.
const (
	maxBatchBytes = 16 << 20
	// maxShortBodyBytes bounds a body that has only a few short fields.
	maxShortBodyBytes = 4 << 10

	// These count the elements in a page of a list.
	defaultPageSize = 100
	maxPageSize     = 10_000
	// maxListPageBytes is the size beyond which a page of entities, positions or samples ends.
	maxListPageBytes = 256 << 10
)

// These bound how many requests of each kind run at once. Beyond them the server answers 429.
const (
	maxRequests = 4096
	maxFeeds    = 256
	maxBackups  = 2
	maxExports  = 2
	maxLogins   = 512
	// maxSearches bounds the requests that read through history.
	maxSearches = 8
	// maxPageRequests bounds the requests under /play and /console.
	maxPageRequests = 512
	// maxLargeReads bounds the unpaged reads of accounts that are larger than one page.
	maxLargeReads = 8

	// crowdedRequests is the number of requests at which slow callers begin to be cut off, to make way for new ones.
	crowdedRequests = maxRequests / 4 * 3
)

// Server serves one node's API.
type Server struct {
	// Instance is a secret that is new at each start. worldctl recognises this process by it.
	Instance string

	node       *node.Node
	adminToken []byte
	log        *slog.Logger
	mux        *http.ServeMux
	metrics    metricsRoute
	outcomes   [outcomeCount]prometheus.Counter

	players  *gateway.Gateway // set by ServePlayers
	page     *page            // set by ServePage, or nil
	verifier *login.Verifier  // set by ServeLogin, or nil

	resources         *resources
	requests          limiter
	anonymousRequests limiter // the requests whose callers have not been authenticated
	feeds             limiter
	largeReads        limiter
	searches          limiter
	backups           limiter
	exports           limiter
	logins            limiter

	// draining is cancelled by Drain. That ends the feeds, which would otherwise hold up a shutdown for ever.
	draining   context.Context
	beginDrain context.CancelFunc
}

// New returns the API of a node. A caller who presents adminToken has the admin role.
func New(n *node.Node, adminToken string, log *slog.Logger) *Server {
	s := &Server{
		Instance:   rand.Text(),
		node:       n,
		adminToken: []byte(adminToken),
		log:        log,
		mux:        http.NewServeMux(),

		resources:         newResources(),
		requests:          limiter{limit: maxRequests},
		anonymousRequests: limiter{limit: maxPageRequests},
		feeds:             limiter{limit: maxFeeds},
		largeReads:        limiter{limit: maxLargeReads},
		searches:          limiter{limit: maxSearches},
		backups:           limiter{limit: maxBackups},
		exports:           limiter{limit: maxExports},
		logins:            limiter{limit: maxLogins},
	}
	s.draining, s.beginDrain = context.WithCancel(context.Background())
	for i, name := range outcomeNames {
		s.outcomes[i] = n.Metrics.Transactions.WithLabelValues(name)
	}
	s.addRoutes()
	return s
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Drain ends the feeds and makes /readyz answer 503. Other requests are still served.
func (s *Server) Drain() { s.beginDrain() }

// getHealth serves GET /healthz. If worldctl sends a challenge, the reply proves that this process knows Instance.
func (s *Server) getHealth(w http.ResponseWriter, r *http.Request) {
	if challenge := r.Header.Get(datadir.ChallengeHeader); challenge != "" {
		w.Header().Set(datadir.ProofHeader, datadir.Proof(s.Instance, challenge))
	}
	writeText(w, http.StatusOK, "ok")
}

// getReady serves GET /readyz.
func (s *Server) getReady(w http.ResponseWriter, _ *http.Request) {
	if s.node.Ready() && s.draining.Err() == nil {
		writeText(w, http.StatusOK, "ready")
	} else {
		writeText(w, http.StatusServiceUnavailable, "not ready")
	}
}
