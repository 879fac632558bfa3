package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/world"
)

var must = nodetest.Must

// rig is a server on a socket. Every reply that it gets is checked against the OpenAPI file.
type rig struct {
	t     *testing.T
	node  *nodetest.Node
	api   *Server
	url   string
	spec  *spec
	token string
}

func newRig(t *testing.T, change func(*node.Config)) *rig {
	config := nodetest.Config(simdisk.New())
	if change != nil {
		change(&config)
	}
	r := &rig{t: t, node: nodetest.Start(t, config), spec: loadSpec(t), token: "secret"}
	r.api = New(r.node.Node, "secret", slog.New(slog.DiscardHandler))
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	players, err := gateway.Start(gateway.Config{Node: r.node.Node, Socket: socket})
	must(t, err)
	t.Cleanup(players.Close)
	r.api.ServePlayers(players)
	server := httptest.NewServer(r.api)
	t.Cleanup(server.Close)
	t.Cleanup(r.api.Drain)
	r.url = server.URL
	return r
}

func (r *rig) open(method, path string, body io.Reader, token string) *http.Response {
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, body)
	must(r.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d sends
	resp, err := http.DefaultClient.Do(req)
	must(r.t, err)
	return resp
}

// expect makes a request, such as "GET /v1/status", and checks its status and parts of its body.
func (r *rig) expect(request, body string, status int, parts ...string) string {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	resp := r.open(method, path, strings.NewReader(body), r.token)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	must(r.t, err)
	r.spec.check(r.t, resp, body, reply)
	if resp.StatusCode != status ||
		slices.ContainsFunc(parts, func(part string) bool { return !bytes.Contains(reply, []byte(part)) }) {
		r.t.Fatalf("%s gave %d %.1000s\nwant %d with %q", request, resp.StatusCode, reply, status, parts)
	}
	if (status == 429 || status == 503 && path != "/readyz") && resp.Header.Get("Retry-After") == "" {
		r.t.Errorf("%s has no Retry-After", request)
	}
	return string(reply)
}

func tx(key, ops string) string { return fmt.Sprintf(`{"key":%q,"ops":[%s]}`, key, ops) }

const (
	setUp = `{"op":"create_account","account":"alice"},{"op":"create_account","account":"shop","system":true},
		{"op":"create_container","holder":"alice/bag","capacity":9},
		{"op":"mint","to":"alice","currency":"gold","amount":"52"},
		{"op":"put_doc","account":"alice","name":"pity","value":{"n":1}},
		{"op":"put_doc","account":"alice","name":"quest","value":null},
		{"op":"claim_name","account":"alice","name":"Alïce"}`
	purchase = `{"key":"a/b?","once":"receipt:1","reason":"shop","meta":{"sku":"starter"},"ops":[
		{"op":"transfer","from":"alice","to":"shop","currency":"gold","amount":40},
		{"op":"create_item","to":"alice/bag","kind":"sword","slot":1}]}`
	mint = `{"op":"mint","to":"shop","currency":"gold","amount":1}`
)

func clusterNode(t *testing.T, name string) *membership.Config {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	key, err := cluster.ParseKey(bytes.Repeat([]byte("k"), 32))
	must(t, err)
	return &membership.Config{Name: name, Listener: listener, Address: listener.Addr().String(), Key: key}
}

func TestEveryRoute(t *testing.T) {
	r := newRig(t, func(c *node.Config) {
		c.Cluster = clusterNode(t, "a")
		c.Cluster.Peers = raftconf.Peers{"a": c.Cluster.Address}
	})
	r.expect("POST /v1/tx", tx("set-up", setUp), 200)
	r.expect("POST /v1/tx", purchase, 200,
		`{"seq":"10","replayed":false,"results":[{"amount":"40"},{"item":"1","items":[{"id":"1","quantity":"1"}]}]}`)
	r.expect("POST /v1/tx", purchase, 200, `{"seq":"10","replayed":true,`)
	r.expect("POST /v1/tx", tx("a/b?", mint), 409, `"key_conflict"`)
	poor := tx("poor", `{"op":"transfer","from":"alice","to":"shop","currency":"gold","amount":40}`)
	r.expect("POST /v1/tx", poor, 422,
		`{"seq":"11","replayed":false,"error":{"code":"insufficient_funds","op":0,"have":"12","need":"40",`+
			`"message":"alice has 12 gold and needs 40"}}`)
	r.expect("POST /v1/tx", tx("bad", mint+`,{"op":"mint"}`), 400, `"invalid_request","op":1`)
	r.expect("POST /v1/batch", `{"txs":[`+poor+`,`+tx("bad", mint)+`,`+tx("bad", mint)+`]}`, 200,
		`"status":422},{"seq":"12","replayed":false`, `"status":200},{"seq":"12","replayed":true`)
	r.expect("POST /v1/batch", `{"txs":[]}`, 200, `{"replies":[]}`)
	r.expect("POST /v1/batch", `{"tx":[]}`, 400, `unknown field \"tx\"`)

	r.expect("GET /v1/tx/a%2Fb%3F", "", 200, `"seq":"10"`, `"meta":{"sku":"starter"}`,
		`"changes":[{"op":"transfer","from":"alice"`)
	r.expect("GET /v1/onces/receipt:1", "", 200, `{"seq":"10","key":"a/b?"}`)
	r.expect("GET /v1/accounts/alice/docs", "", 200, `{"name":"pity","version":"1","bytes":"7"}`)
	r.expect("GET /v1/tx/poor", "", 200, `"status":422`, `"insufficient_funds"`)
	r.expect("POST /v1/tickets", `{"account":"alice"}`, 422, "plain database")
	r.expect("POST /v1/tickets", `{"account":"alice","character":null,"position":null}`, 422, "plain database")
	r.expect("GET /v1/tx/unused", "", 404, `"not_found"`)
	r.expect("GET /v1/accounts/alice?stale=true", "", 200, `"seq":"12"`, `"revision":"10","name":"Alïce"`,
		`"balances":{"gold":"12"}`,
		`"bag":{"balances":{},"items":[{"id":"1","kind":"sword","quantity":"1","attrs":{},"slot":"1","version":"1"}],`+
			`"capacity":"9"}`)
	r.expect("GET /v1/accounts/alice?container=bag&docs=pity,other", "", 200, `"frozen":false,"containers":{"bag"`,
		`"docs":{"pity":{"version":"1","value":{"n":1}}}`)
	r.expect("GET /v1/accounts/alice?container=&docs=", "", 200, `"gold":"12"`, `"containers":{},"docs":{}`)
	r.expect("GET /v1/accounts/alice?container=chest", "", 404)
	r.expect("GET /v1/accounts/alice%2Fbag", "", 400)
	r.expect("GET /v1/accounts/%FF", "", 400, "not UTF-8")
	r.expect("GET /v1/accounts?limit=1", "", 200, `"accounts":["alice"],"next":"alice"}`)
	r.expect("GET /v1/accounts?limit=1&after=alice", "", 200, `"accounts":["shop"]}`)
	r.expect("GET /v1/accounts?prefix=al", "", 200, `"accounts":["alice"]}`)
	r.expect("GET /v1/accounts?limit=0", "", 400, "limit")
	r.expect("GET /v1/accounts?limt=1", "", 400, `unknown parameter \"limt\"`)
	r.expect("GET /v1/names/ALI%CC%88CE", "", 200, `{"account":"alice"}`)
	r.expect("GET /v1/names/alice", "", 404)
	r.expect("GET /v1/items/1", "", 200, `"holder":"alice/bag"`)
	r.expect("GET /v1/items/2", "", 404)
	r.expect("GET /v1/catalog", "", 200, `{"name":"potion","max":"20"}`)
	r.expect("POST /v1/checkpoint", "", 200, `"checkpoint":"000001","seq":"12"`)
	r.expect("GET /v1/status", "", 200, `"role":"leader"`, `"supply":{"gold":"53"}`, `"awake":"2"`)
	if feed := r.expect(
		"GET /v1/events?after=8",
		"",
		200,
		`{"seq":"10","at":"`,
		`"key":"a/b?","reason":"shop","actor":"admin"`,
	); strings.Count(
		feed,
		"\n",
	) != 2 {
		t.Errorf("the feed should have the purchase and the mint:\n%s", feed)
	}
	r.expect("GET /v1/history?item=1", "", 200, `"reason":"shop"`, `"changes":[{"op":"create_item","to":"alice/bag"`)
	r.expect("GET /v1/history?account=alice&since=2020-01-01T00:00:00Z&limit=1", "", 200, `"key":"set-up"`)
	r.expect("GET /v1/history", "", 400, "give account or item")
	r.expect("GET /v1/accounts/alice?at=2999-01-01T00:00:00Z", "", 200, `"gold":"12"`, `"unknown":[]`)
	r.expect("GET /v1/accounts/alice?at=2020-01-01T00:00:00Z", "", 404, "at that time")
	r.expect("GET /v1/accounts/alice?at=yesterday", "", 400, "with its zone")
	r.expect("GET /v1/events?after=13", "", 410, "beyond the last seq")
	r.expect("GET /v1/events?limit=1", "", 200, `"key":"set-up"`)
	r.expect("GET /v1/events?after=0&timeline=other", "", 410, `"cursor_gone"`)
	replica := nodetest.Config(simdisk.New())
	replica.Cluster = clusterNode(t, "r")
	_, err := nodetest.Launch(t, replica)
	must(t, err)
	r.expect("POST /v1/cluster/add", `{"node":"r","address":"`+replica.Cluster.Address+`","replica":true}`, 200)
	r.expect("POST /v1/cluster/add", `{"node":"r","adress":""}`, 400, `unknown field \"adress\"`)
	r.expect("GET /v1/cluster", "", 200, `"leader":"a"`, `{"node":"r"`, `"voter":false`)
	r.expect("POST /v1/cluster/transfer", `{"node":"a"}`, 200)
	r.expect("POST /v1/cluster/transfer", "", 422, `"refused"`)
	r.expect("POST /v1/cluster/remove", `{"node":"r"}`, 200)
	r.expect("GET /healthz", "", 200)
	r.expect("GET /readyz", "", 200)
	r.expect("GET /openapi.yaml", "", 200, "openapi:")
	r.expect("GET /metrics", "", 200, `worldd_transactions_total{outcome="committed"} 3`,
		`worldd_supply{currency="gold"} 53`, "worldd_journal_sync_seconds_count")
	r.expect("POST /v1/hibernate", `{"accounts":["alice","shop","nobody"]}`, 200,
		`{"account":"alice","hibernated":true,"in_postgres":false}`, `"code":"refused","message":"shop is a system account`,
		`"code":"not_found"`)
	r.expect("POST /v1/hibernate", `{"accounts":["alice/bag"]}`, 400, "accounts[0]")
	r.expect("POST /v1/hibernate", `{}`, 400, "a list of ids")
	r.expect("GET /v1/accounts", "", 200, `["alice","shop"]`)
	r.expect("GET /v1/accounts/alice?container=bag&docs=pity", "", 200, `"revision":"10","name":"Alïce"`, `"kind":"sword"`,
		`"docs":{"pity":{"version":"1","value":{"n":1}}}`)
	r.expect("GET /v1/items/1", "", 200, `"holder":"alice/bag"`)
	r.expect("GET /v1/status", "", 200, `"accounts":{"awake":"1","hibernated":"1","in_postgres":"0"}`)
	r.expect("POST /v1/revert", `{"seqs":["10"]}`, 200, `"receipts":[{"seq":"10","once":"receipt:1"}]`,
		`{"op":"destroy_item","from":"alice/bag","kind":"sword","item":"1","quantity":"1"}`)
	r.expect("POST /v1/revert", `{"seqs":[10],"plan":"old"}`, 422, "plan_changed")
	r.expect("POST /v1/revert", `{"seqs":[9]}`, 422, "seq 9 is not that of a transaction")
	r.expect("POST /v1/revert", `{"account":"alice"}`, 400, "give account and since")
	r.expect("POST /v1/tokens", `{"name":"billing","role":"service"}`, 200, `"token":"worldd_`)
	r.expect("POST /v1/tokens", `{"name":"billing","role":"admin"}`, 422, "already_exists")
	r.expect("POST /v1/tokens", `{"name":"x","role":"root"}`, 400, "the roles are")
	r.expect("GET /v1/tokens", "", 200, `"tokens":[{"name":"billing","role":"service","created_seq":"14"}]`)
	r.expect("POST /v1/tokens/confirm", `{"name":"billing"}`, 200)
	r.expect("POST /v1/tokens/revoke", `{"name":"billing"}`, 200)
	r.expect("POST /v1/tokens/revoke", `{"name":"billing"}`, 404)
	r.expect("GET /v1/backup", "", 200, "WORLDDBK")
	r.expect("GET /v1/export", "", 200, `{"end":true}`)
	playGame(t, r.spec)
	watchWorld(t, r.spec)
	useTables(t, r.spec)
	useHolds(t, r.spec)
	useGameQueries(t, r.spec)
	useDeployments(t, r.spec)
	r.expect("GET /v1/batch", "", 405, "takes POST")
	r.expect("GET /v1/nothing", "", 404, `"not_found"`)
	r.spec.checkCoverage(t, r.expect("POST /v1/tx", tx("x", `{"op":"?"}`), 400))

	must(t, r.node.Close())
	r.expect("POST /v1/tx", tx("late", mint), 503, `"unavailable"`)
	r.expect("GET /readyz", "", 503)
}

func TestEveryRouteUnderV1NeedsTheToken(t *testing.T) {
	r := newRig(t, nil)
	for _, rt := range append(slices.Clone(routes), route{method: "GET", path: "/v1/nothing"}) {
		for _, token := range []string{"", "secreT", "secret2"} {
			resp := r.open(rt.method, rt.path, nil, token)
			_ = resp.Body.Close()
			if resp.StatusCode != 401 {
				t.Errorf("%s %s with %q gave %d", rt.method, rt.path, token, resp.StatusCode)
			}
		}
	}
}

func TestMalformedTransactionFailsAlone(t *testing.T) {
	r := newRig(t, nil)
	resp := r.open("POST", "/v1/batch",
		strings.NewReader("\uFEFF"+`{"txs":[`+tx("a", setUp)+`,{"key":"b","opps":1},`+tx("c", mint)+`]}`), "secret")
	defer resp.Body.Close()
	var got struct{ Replies []struct{ Status int } }
	must(t, json.NewDecoder(resp.Body).Decode(&got))
	if fmt.Sprint(got.Replies) != "[{200} {400} {200}]" {
		t.Error(got)
	}
}

func TestBodyIsBoundedWithOrWithoutALength(t *testing.T) {
	r := newRig(t, nil)
	body := tx("k", setUp)
	for size, want := range map[int]int{
		len(body):               200,
		700:                     200,
		world.MaxTxBytes:        200,
		world.MaxTxBytes + 1:    413,
		world.MaxTxBytes + 9000: 413,
	} {
		padded := body + strings.Repeat(" ", size-len(body))
		for _, reader := range []io.Reader{strings.NewReader(padded), bufio.NewReader(strings.NewReader(padded))} {
			resp := r.open("POST", "/v1/tx", reader, "secret")
			_ = resp.Body.Close()
			if resp.StatusCode != want {
				t.Errorf("%d bytes from a %T gave %d", size, reader, resp.StatusCode)
			}
		}
	}
	r.expect("POST /v1/tx", "", 400, "expected an object")
	r.awaitMemory("all of it to be given back", func(held int64) bool { return held == 0 })
}

func TestOverloadIsRefusedAndLeavesTheKeyUnused(t *testing.T) {
	r := newRig(t, nil)
	r.api.requests.used.Add(maxRequests)
	r.expect("POST /v1/tx", tx("k", setUp), 429, `"overloaded"`)
	r.api.requests.release(maxRequests)
	free := r.takeMemory(memoryBudgetBytes)
	r.expect("POST /v1/tx", tx("k", setUp), 429, `"overloaded"`)
	free()
	r.api.feeds.used.Add(maxFeeds)
	r.expect("GET /v1/events", "", 429)
	r.expect("POST /v1/tx", tx("k", setUp), 200, `"replayed":false`)

	r.node.Do("hoard", `{"op":"create_item","to":"shop","kind":"sword","quantity":20000}`)
	r.expect("GET /v1/accounts/shop", "", 200, `"id":"20000"`)
	r.api.largeReads.used.Add(maxLargeReads)
	r.expect("GET /v1/accounts/shop", "", 429, "in pages")
	r.expect("GET /v1/accounts/shop?limit=10", "", 200, `"next"`)
	r.expect("GET /v1/accounts/alice", "", 200)
}

func TestFeedFollowsUntilTheServerDrains(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	resp := r.open("GET", "/v1/events?after=0&follow=true", nil, "secret")
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	for _, key := range []string{"set-up", "one", "two"} {
		if key != "set-up" {
			r.node.Try("refused-"+key, setUp)
			r.node.Do(key, mint)
		}
		if !lines.Scan() || !strings.Contains(lines.Text(), `"key":"`+key+`"`) {
			t.Fatalf("want %s, got %s", key, lines.Text())
		}
	}
	r.api.Drain()
	if lines.Scan() || lines.Err() != nil {
		t.Errorf("after the drain: %s, %v", lines.Text(), lines.Err())
	}
}

func TestQuietFeedHasAHeartbeatIfAsked(t *testing.T) {
	r := newRig(t, nil)
	plain := r.open("GET", "/v1/events?follow=true", nil, "secret")
	defer plain.Body.Close()
	beating := r.open("GET", "/v1/events?follow=true&heartbeat=true", nil, "secret")
	defer beating.Body.Close()
	defer time.AfterFunc(time.Minute, r.api.Drain).Stop()
	for lines, beats := bufio.NewScanner(beating.Body), 0; beats < 2; {
		if !lines.Scan() {
			t.Fatal("no heartbeat came:", lines.Err())
		} else if lines.Text() == "" {
			beats++
		}
	}
	r.api.Drain()
	if text, err := io.ReadAll(plain.Body); err != nil || strings.Contains("\n"+string(text), "\n\n") {
		t.Errorf("one that did not ask got %q, %v", text, err)
	}
}

func TestPrunedHistoryIsGoneAndItsAnswersStay(t *testing.T) {
	r := newRig(t, func(c *node.Config) {
		c.Checkpoints.Keep = 1
		c.History = journal.Retention{Bytes: 1}
	})
	r.node.Do("set-up", setUp)
	for i := range 200 {
		r.node.Do(fmt.Sprint(i), mint)
	}
	r.node.MustCheckpoint()
	r.node.Do("last", mint)
	r.expect("GET /v1/events?after=0", "", 410, `"cursor_gone"`, "the oldest cursor is after=")
	r.expect("GET /v1/events", "", 200, `"key":"last"`)
	r.expect("GET /v1/history?account=shop", "", 200, `{"gap":{"first_seq":"1",`, `"key":"last"`)
	r.expect("GET /v1/accounts/shop?at=2020-01-01T00:00:00Z", "", 410, "restore a backup")
	if reply := r.expect("GET /v1/tx/0", "", 200, `"results":[{"amount":"1"}]`); strings.Contains(reply, "changes") {
		t.Error(reply)
	}
}
