package tests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/logintest"
)

type loginReply struct {
	Account, Ticket string
	Error           struct{ Code, Message string }
}

func postLogin(t *testing.T, s *harness.Server, token string) (reply loginReply) {
	resp, err := http.Post(s.URL()+"/v1/login", "application/json", strings.NewReader(fmt.Sprintf(`{"token": %q}`, token)))
	must(t, err)
	must(t, cmp.Or(json.NewDecoder(resp.Body).Decode(&reply), resp.Body.Close()))
	return reply
}

func TestAProvidersPlayerLogsInThroughAnyNode(t *testing.T) {
	t.Parallel()
	old := logintest.NewKey(t, "old")
	next := logintest.NewKey(t, "next")
	provider := new(logintest.Provider)
	provider.Publish(old)
	keys := httptest.NewServer(provider)
	defer keys.Close()
	c, err := binaries.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	c.SetPeers("--login-jwks", keys.URL, "--login-issuer", logintest.Issuer, "--login-audience", logintest.Audience)
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	play := func(n *harness.Node, key logintest.Key, subject string, webSocket bool) string {
		t.Helper()
		reply := postLogin(t, n.Server, key.Token(logintest.Claims{"sub": subject}))
		p, err := player.Connect(t.Context(), player.Config{Ticket: reply.Ticket, WebSocket: webSocket})
		if err != nil {
			t.Fatalf("%v, after %+v", err, reply)
		}
		if held, _ := p.Containers(); p.Status().Account != reply.Account || held[""].Balances["gold"] != 25 {
			t.Errorf("%s plays as %s, who has %v", reply.Account, p.Status().Account, held)
		}
		must(t, p.Close())
		return reply.Account
	}
	for _, n := range c.Nodes {
		if account := play(n, old, "auth0|"+n.Name, false); account != "user-auth0|"+n.Name {
			t.Errorf("the account is %s", account)
		}
	}

	provider.Publish(next)
	accounts := map[string]bool{}
	for _, n := range c.Nodes {
		accounts[play(n, next, "zoë/1@example.com", true)] = true
		mentions(t, postLogin(t, n.Server, old.Token(nil)).Error.Message, `has no key "old"`)
	}
	if len(accounts) != 1 {
		t.Errorf("one subject has the accounts %v", accounts)
	}

	keys.Close()
	mentions(t, postLogin(t, c.Nodes[0].Server, old.Token(nil)).Error.Code, "unavailable")
	must(t, harness.Await("the warning", func() bool {
		return strings.Contains(c.Nodes[0].Log(), "--login-jwks gives no keys")
	}))
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	do(t, service, client.Freeze{Account: "user-auth0|a"})
	for _, n := range c.Nodes {
		mentions(t, postLogin(t, n.Server, next.Token(logintest.Claims{"sub": "auth0|a"})).Error.Code, "frozen")
	}
	play(c.Nodes[0], next, "auth0|b", false)
}

func TestBadLoginFlagsStopAStart(t *testing.T) {
	t.Parallel()
	refusesToServe(t, 2, "needs all of --login-jwks", "--login-issuer", logintest.Issuer)
	refusesToServe(t, 1, "no such file", "--login-jwks", t.TempDir()+"/jwks.json", "--login-issuer", logintest.Issuer,
		"--login-audience", logintest.Audience)
}
