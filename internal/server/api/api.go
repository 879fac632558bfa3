// Package api is the HTTP interface. openapi.yaml describes it.
package api

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/world"
)

// Limits on requests, and on how much the server takes on at once. Beyond the latter it answers 429.
const (
	MaxBatchBytes  = 16 << 20
	MaxHeaderBytes = 64 << 10
	MaxPageSize    = 10_000

	MaxRequests = 4096
	MaxFeeds    = 256
	// crowdedRequests is where the slow callers' requests begin to make way for new ones.
	crowdedRequests = MaxRequests / 4 * 3
	// MaxSearches bounds the requests that read through history.
	MaxSearches = 8
	MaxBackups  = 2
	// MaxPageRequests bounds those under /play and /console.
	MaxPageRequests = 512
	MaxLogins       = 512
	// MaxLargeReads bounds the whole reads of accounts that are larger than a page.
	MaxLargeReads = 8
	// largeReadBytes ends a page of entities, positions or samples.
	largeReadBytes = 256 << 10
)

// openAPI describes every route.
//
//go:embed openapi.yaml
var openAPI []byte

// Server serves one node's API.
type Server struct {
	// Instance is a secret that is new at each start, by which worldctl knows this process.
	Instance string

	node     *node.Node
	players  *gateway.Gateway
	page     *page
	metrics  metricsRoute
	verifier *login.Verifier
	token    []byte
	log      *slog.Logger
	mux      *http.ServeMux

	resources                                                                     *resources
	requests, openRequests, feeds, largeReads, searches, backups, exports, logins budget
	outcomes                                                                      [outcomeCount]prometheus.Counter
	// streams ends the feeds, which would otherwise hold up a shutdown for ever.
	streams     context.Context
	stopStreams context.CancelFunc
}

// route is one operation. A handler that returns an error has written nothing, unless that is errBrokenOff.
type route struct {
	method, path string
	params       []string // the query parameters that it takes
	handle       func(*Server, http.ResponseWriter, *http.Request) error
}

var routes = slices.Concat(worldRoutes, tokenRoutes)

var worldRoutes = []route{
	{"POST", "/v1/tx", nil, transact(world.MaxTxBytes, (*Server).runTx)},
	{"POST", "/v1/batch", nil, transact(MaxBatchBytes, (*Server).runBatch)},
	{"GET", "/v1/tx/{key...}", []string{"stale"}, (*Server).getTx},
	{"GET", "/v1/accounts", []string{"prefix", "after", "limit", "stale"}, longRead((*Server).getAccounts)},
	{"GET", "/v1/accounts/{id}", []string{"container", "docs", "limit", "after", "at", "stale"}, (*Server).getAccount},
	{"GET", "/v1/names/{name}", []string{"stale"}, read((*Server).getName)},
	{"GET", "/v1/items/{id}", []string{"stale"}, read((*Server).getItem)},
	{"GET", "/v1/entities", []string{"zone", "after", "limit", "stale"}, longRead((*Server).getEntities)},
	{"GET", "/v1/entities/{id}", []string{"stale"}, longRead((*Server).getEntity)},
	{"GET", "/v1/positions", []string{"instance", "after", "stale"}, longRead((*Server).getPositions)},
	{"GET", "/v1/ground", []string{"instance", "x", "z", "stale"}, longRead((*Server).getGround)},
	{"GET", "/v1/stats", []string{"after", "leader"}, (*Server).getStats},
	{"GET", "/v1/catalog", []string{"stale"}, longRead((*Server).getCatalog)},
	{"GET", "/v1/status", []string{"stale"}, read((*Server).getStatus)},
	{"GET", "/v1/events", []string{"after", "follow", "heartbeat", "timeline", "limit", "stale"}, (*Server).getEvents},
	{"GET", "/v1/history", []string{"account", "item", "after", "since", "limit", "stale"}, (*Server).getHistory},
	{"POST", "/v1/tickets", nil, (*Server).postTicket},
	{"GET", "/v1/schema", nil, (*Server).getSchema},
	{"POST", "/v1/checkpoint", nil, (*Server).postCheckpoint},
	{"POST", "/v1/hibernate", nil, order(MaxBatchBytes, (*Server).runHibernate)},
	{"POST", "/v1/sink/rebuild", nil, order(maxChangeBytes, (*Server).runRebuild)},
	{"GET", "/v1/export", []string{"prefix", "stale"}, (*Server).getExport},
	{"GET", "/v1/backup", []string{"allow_missing_blobs", "stale"}, (*Server).getBackup},
	{"POST", "/v1/revert", nil, (*Server).postRevert},
	{"GET", "/v1/commands", []string{"stale"}, read((*Server).getCommands)},
	{"POST", "/v1/commands/disable", nil, switchCommand(false)},
	{"POST", "/v1/commands/enable", nil, switchCommand(true)},
	{"POST", "/v1/broadcast", nil, order(world.MaxTxBytes, (*Server).broadcast)},
	{"GET", "/v1/cluster", nil, (*Server).getCluster},
	{"POST", "/v1/cluster/add", nil, postAdd},
	{"POST", "/v1/cluster/remove", nil, postRemove},
	{"POST", "/v1/cluster/transfer", nil, postTransfer},
}

// New returns the API of a node, which callers open with token.
func New(n *node.Node, token string, log *slog.Logger) *Server {
	s := &Server{Instance: rand.Text(), node: n, token: []byte(token), log: log, mux: http.NewServeMux()}
	s.resources = newResources()
	s.requests.limit = MaxRequests
	s.openRequests.limit = MaxPageRequests
	s.feeds.limit = MaxFeeds
	s.largeReads.limit = MaxLargeReads
	s.searches.limit = MaxSearches
	s.backups.limit = MaxBackups
	s.exports.limit = MaxExports
	s.logins.limit = MaxLogins
	s.streams, s.stopStreams = context.WithCancel(context.Background())
	for i, name := range outcomeNames {
		s.outcomes[i] = n.Metrics.Transactions.WithLabelValues(name)
	}
	for _, rt := range append(slices.Clip(routes), profileRoute) {
		s.mux.HandleFunc(rt.method+" "+rt.path, s.guard(rt))
	}
	s.mux.HandleFunc(loginPath, s.counted(loginPath, s.serveLogin))
	s.mux.HandleFunc("/", s.noRoute)
	s.mux.HandleFunc("GET /v1/tx", s.noRoute) // or the mux would redirect it to the route with a key
	s.mux.HandleFunc("GET /healthz", s.getHealth)
	s.mux.HandleFunc("GET /readyz", s.getReady)
	s.mux.HandleFunc("GET "+ConsolePath+"/", s.open(ConsolePath, getConsole))
	s.routeMetrics()
	s.mux.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { write(w, http.StatusOK, "application/yaml", openAPI) })
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Drain ends the feeds and turns /readyz to 503. Other requests are still served.
func (s *Server) Drain() { s.stopStreams() }

func (s *Server) getHealth(w http.ResponseWriter, r *http.Request) {
	if challenge := r.Header.Get(datadir.ChallengeHeader); challenge != "" {
		w.Header().Set(datadir.ProofHeader, datadir.Proof(s.Instance, challenge))
	}
	writeText(w, http.StatusOK, "ok")
}

func (s *Server) getReady(w http.ResponseWriter, _ *http.Request) {
	if s.node.Ready() && s.streams.Err() == nil {
		writeText(w, http.StatusOK, "ready")
	} else {
		writeText(w, http.StatusServiceUnavailable, "not ready")
	}
}

// guard does what all of /v1 needs before and after its handler.
func (s *Server) guard(rt route) http.HandlerFunc {
	return s.counted(rt.path, func(w http.ResponseWriter, r *http.Request) error { return s.admit(rt, w, r) })
}

// open is guard for a route that needs no token. It has a budget of its own, so strangers cannot use up the API's.
func (s *Server) open(path string, handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return s.counted(path, func(w http.ResponseWriter, r *http.Request) error {
		if shareOf(r).takeSlot(&s.openRequests, "pages") != nil {
			return &problem{http.StatusTooManyRequests, "overloaded", "the server is busy: try again in a moment"}
		}
		return handle(w, r)
	})
}

func (s *Server) counted(path string, handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	counts := s.node.Metrics.Requests.MustCurryWith(prometheus.Labels{"route": path})
	return func(plain http.ResponseWriter, r *http.Request) {
		sh, r := s.resources.open(plain, r)
		defer sh.close()
		w := &replyWriter{ResponseWriter: plain, share: sh, status: http.StatusOK}
		err := handle(w, r)
		isBrokenOff := errors.Is(err, errBrokenOff)
		if err != nil && !isBrokenOff {
			s.writeError(w, err)
		}
		counts.WithLabelValues(strconv.Itoa(w.status)).Inc()
		if isBrokenOff {
			panic(http.ErrAbortHandler) // net/http closes the connection, and logs nothing
		}
	}
}

func (s *Server) admit(rt route, w http.ResponseWriter, r *http.Request) error {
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
	if !s.requests.take(1) {
		return overloaded("requests")
	}
	defer s.requests.give(1)
	return rt.handle(s, w, r)
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		if _, err := s.authenticate(r); err != nil {
			s.writeError(w, err)
			return
		}
	}
	for _, method := range []string{"POST", "GET"} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); pattern != "/" {
			w.Header().Set("Allow", method)
			s.writeError(w, &problem{http.StatusMethodNotAllowed, "invalid_request", fmt.Sprintf("%.100q takes %s", r.URL.Path, method)})
			return
		}
	}
	s.writeError(w, &problem{http.StatusNotFound, "not_found", fmt.Sprintf("there is no route %.100q; /openapi.yaml lists them", r.URL.Path)})
}

func checkQuery(r *http.Request, known []string) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return invalid("the query: %v", err)
	}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return invalid("unknown parameter %.60q; this route takes [%s]", name, strings.Join(known, " "))
		}
		if len(values) > 1 && name != "container" && name != "docs" {
			return invalid("the parameter %q is given twice", name)
		}
	}
	return nil
}
