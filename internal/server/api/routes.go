package api

import (
	_ "embed"
	"fmt"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/world"
)

// openAPI describes every route.
//
//go:embed openapi.yaml
var openAPI []byte

// A handler serves one route. If it returns an error it has written nothing, unless the error is errReplyAborted.
type handler func(*Server, http.ResponseWriter, *http.Request) error

// route is one operation that needs a token.
type route struct {
	method, path string
	params       []string // the query parameters that the route takes
	handle       handler
}

func get(path string, handle handler, params ...string) route {
	return route{method: "GET", path: path, params: params, handle: handle}
}

func post(path string, handle handler, params ...string) route {
	return route{method: "POST", path: path, params: params, handle: handle}
}

// routes lists the operations under /v1 that need a token. A new route also goes into openapi.yaml, and into
// grantedRoles if the default access does not suit it.
var routes = []route{
	post("/v1/tx", transact(world.MaxTxBytes, (*Server).postTx)),
	post("/v1/batch", transact(maxBatchBytes, (*Server).postBatch)),
	get("/v1/tx/{key...}", (*Server).getTx, "issued_at", "stale"),
	get("/v1/onces/{once...}", read((*Server).getOnce), "stale"),

	get("/v1/accounts", read((*Server).getAccounts), "prefix", "after", "limit", "stale"),
	get("/v1/accounts/{id}", (*Server).getAccount, "container", "docs", "limit", "after", "at", "stale"),
	get("/v1/accounts/{id}/docs", read((*Server).getDocs), "prefix", "after", "limit", "stale"),
	get("/v1/accounts/{id}/holds", readAppended((*Server).getHolds), "after", "limit", "stale"),
	get("/v1/names/{name}", read((*Server).getName), "stale"),
	get("/v1/items/{id}", readAppended((*Server).getItem), "stale"),
	get("/v1/catalog", read((*Server).getCatalog), "stale"),

	get("/v1/tables", read((*Server).getTables), "stale"),
	get("/v1/tables/{table}/rows/{key...}", readAppended((*Server).getRow), "stale"),
	post("/v1/query", (*Server).postQuery, "stale"),
	post("/v1/query/{name}", (*Server).postGameQuery, "stale"),

	get("/v1/entities", readAppended((*Server).getEntities), "zone", "after", "limit", "stale"),
	get("/v1/entities/{id}", readAppended((*Server).getEntity), "stale"),
	get("/v1/positions", readAppended((*Server).getPositions), "instance", "after", "stale"),
	get("/v1/ground", read((*Server).getGround), "instance", "x", "z", "stale"),

	get("/v1/events", (*Server).getEvents, "after", "follow", "heartbeat", "timeline", "limit", "stale"),
	get("/v1/history", (*Server).getHistory, "account", "item", "table", "row", "after", "since", "limit", "stale"),
	post("/v1/revert", (*Server).postRevert),

	post("/v1/tickets", (*Server).postTicket),
	get("/v1/schema", (*Server).getSchema),
	get("/v1/schema/services", read((*Server).getServiceSchema), "stale"),
	get("/v1/commands", read((*Server).getCommands), "stale"),
	post("/v1/commands/disable", leaderAction(maxShortBodyBytes, (*Server).disableCommand)),
	post("/v1/commands/enable", leaderAction(maxShortBodyBytes, (*Server).enableCommand)),
	post("/v1/broadcast", leaderAction(world.MaxTxBytes, (*Server).broadcast)),

	get("/v1/deployments", read((*Server).getDeployments), "before", "limit", "stale"),
	post("/v1/deployments", leaderAction(maxDeploymentBodyBytes, (*Server).postDeployment)),
	post("/v1/deployments/rollback", leaderAction(maxShortBodyBytes, (*Server).postRollback)),

	get("/v1/status", read((*Server).getStatus), "stale"),
	get("/v1/stats", (*Server).getStats, "after", "leader"),
	post("/v1/checkpoint", (*Server).postCheckpoint),
	post("/v1/hibernate", leaderAction(maxBatchBytes, (*Server).hibernate)),
	post("/v1/sink/rebuild", leaderAction(maxShortBodyBytes, (*Server).rebuildSink)),
	get("/v1/export", (*Server).getExport, "prefix", "table", "accounts", "stale"),
	get("/v1/backup", (*Server).getBackup, "allow_missing_blobs", "stale"),

	get("/v1/cluster", (*Server).getCluster),
	post("/v1/cluster/add", leaderAction(maxShortBodyBytes, (*Server).addMember)),
	post("/v1/cluster/remove", leaderAction(maxShortBodyBytes, (*Server).removeMember)),
	post("/v1/cluster/transfer", (*Server).postTransfer),

	get("/v1/tokens", read((*Server).getTokens), "stale"),
	post("/v1/tokens", leaderAction(maxShortBodyBytes, (*Server).createToken)),
	post("/v1/tokens/revoke", leaderAction(maxShortBodyBytes, (*Server).revokeToken)),
	post("/v1/tokens/confirm", leaderAction(maxShortBodyBytes, (*Server).confirmToken)),
}

// addRoutes registers the routes that every server has. ServePlayers and ServePage add more.
func (s *Server) addRoutes() {
	for _, rt := range routes {
		s.addRoute(rt)
	}
	s.addRoute(get(profilePath, (*Server).getProfile, "seconds", "debug", "gc"))
	s.addMetricsRoute()

	s.mux.HandleFunc(loginPath, s.tracked(loginPath, s.serveLogin))
	s.mux.HandleFunc("GET /healthz", s.getHealth)
	s.mux.HandleFunc("GET /readyz", s.getReady)
	s.mux.HandleFunc("GET /openapi.yaml", getOpenAPI)
	s.mux.HandleFunc("GET "+ConsolePath+"/", s.anonymous(ConsolePath, getConsole))

	s.mux.HandleFunc("/", s.noRoute)
	s.mux.HandleFunc("GET /v1/tx", s.noRoute) // or the mux would redirect it to the route that takes a key
}

func (s *Server) addRoute(rt route) {
	s.mux.HandleFunc(rt.method+" "+rt.path, s.authenticated(rt))
}

func getOpenAPI(w http.ResponseWriter, _ *http.Request) {
	write(w, http.StatusOK, "application/yaml", openAPI)
}

// noRoute answers a request that matches no route: with 405 if another method would match, and otherwise with 404.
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
			s.writeError(w, wrongMethod(fmt.Sprintf("%.100q takes %s", r.URL.Path, method)))
			return
		}
	}
	s.writeError(w, notFound("there is no route %.100q; /openapi.yaml lists them", r.URL.Path))
}
