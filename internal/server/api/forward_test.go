package api

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/replay/raftconf"
)

// newReplicaRig returns the rig of a replica, whose leader "a" calls intercept before it serves a peer's request.
func newReplicaRig(t *testing.T, intercept http.HandlerFunc) *rig {
	leader := newRig(t, func(c *node.Config) {
		c.Cluster = clusterNode(t, "a")
		c.Cluster.Peers = raftconf.Peers{"a": c.Cluster.Address}
	})
	peers := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		intercept(w, r)
		leader.api.ForPeers().ServeHTTP(w, r)
	})}
	go func() { _ = peers.Serve(leader.node.Router.PeerListener()) }() // it always ends with an error
	t.Cleanup(func() { _ = peers.Close() })

	config := nodetest.Config(simdisk.New())
	config.Cluster = clusterNode(t, "r")
	replica, err := nodetest.Launch(t, config)
	must(t, err)
	leader.expect("POST /v1/cluster/add", `{"node":"r","address":"`+config.Cluster.Address+`","replica":true}`, 200)
	replica.Router.AwaitReady(t.Context())

	r := &rig{t: t, node: replica, spec: leader.spec, token: leader.token}
	r.api = New(replica.Node, r.token, slog.New(slog.DiscardHandler))
	server := httptest.NewServer(r.api)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func TestAForwardedWriteHasTheLeadersDate(t *testing.T) {
	const date = "Tue, 05 Jan 2027 14:30:00 GMT"
	r := newReplicaRig(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Date", date) })
	resp := r.open("POST", "/v1/tx", strings.NewReader(tx("set-up", setUp)), r.token)
	defer resp.Body.Close()
	if got := resp.Header.Get("Date"); resp.StatusCode != http.StatusOK || got != date {
		t.Errorf("got %s with the date %s", resp.Status, got)
	}
}

func TestATransferWithoutAReplyIsJudgedByWhoLeads(t *testing.T) {
	r := newReplicaRig(t, func(_ http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/v1/cluster/transfer" {
			panic(http.ErrAbortHandler)
		}
	})
	r.expect("POST /v1/cluster/transfer", `{"node":"a"}`, 200)
	r.expect("POST /v1/cluster/transfer", `{"node":"b"}`, 503, "outcome_unknown")
	r.expect("POST /v1/cluster/transfer", `{}`, 503, "outcome_unknown")
	r.expect("POST /v1/cluster/transfer", `{"node":"no such"}`, 400)
}
