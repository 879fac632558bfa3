package api

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// as returns a copy of the rig that uses a new token with the given role.
func (r *rig) as(name, role string) *rig {
	holder := *r
	holder.token = decode[struct{ Token string }](
		r.t,
		r.expect("POST /v1/tokens", fmt.Sprintf(`{"name":%q,"role":%q}`, name, role), 200),
	).Token
	return &holder
}

func TestEachRoleHasItsRoutes(t *testing.T) {
	r := newRig(t, nil)
	adminsOnly := []string{"/v1/tokens", "/v1/backup", profilePath}
	for role, posts := range map[string][]string{
		"read-only": {"/v1/query", "/v1/query/{name}"},
		"support":   {"/v1/query", "/v1/query/{name}", "/v1/tx", "/v1/batch", "/v1/broadcast", "/v1/revert"},
		"service":   {"/v1/query", "/v1/query/{name}", "/v1/tx", "/v1/batch", "/v1/broadcast", "/v1/tickets"},
	} {
		token := r.as(role, role).token
		for _, rt := range append(slices.Clone(routes), route{method: "GET", path: profilePath}) {
			resp := r.open(rt.method, rt.path, nil, token)
			allowed := rt.method == "GET" && !slices.Contains(adminsOnly, rt.path) ||
				rt.method == "POST" && slices.Contains(posts, rt.path)
			_ = resp.Body.Close()
			if allowed == (resp.StatusCode == 403) || resp.StatusCode == 401 {
				t.Errorf("%s: %s %s gave %d", role, rt.method, rt.path, resp.StatusCode)
			}
		}
	}
	for token, want := range map[string]int{r.as("ops", "admin").token: 200, "": 401} {
		resp := r.open("GET", profilePath+"goroutine", nil, token)
		_ = resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("a profile gave %d, want %d", resp.StatusCode, want)
		}
	}
}

func TestSupportStopsPlayersAndMovesNothing(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	desk := r.as("desk", "support")
	freeze := `{"op":"freeze","account":"alice"}`
	desk.expect("POST /v1/tx", tx("support:k", freeze+","+mint), 403, "role support", "the op mint")
	desk.expect("POST /v1/tx", tx("order-1042", freeze), 403, "does not begin with")
	desk.expect("POST /v1/tx", `{"key":"support:k","once":"receipt:1","ops":[`+freeze+`]}`, 403, "use up a once")
	desk.expect("POST /v1/batch", `{"txs":[`+tx("support:k", mint)+`,`+tx("support:k", freeze)+`]}`, 200, `"status":403}`,
		`"status":200}]`)
	desk.expect("GET /v1/history?account=alice", "", 200, `"actor":"token/desk","changes":[{"op":"freeze"`)
	desk.expect("POST /v1/revert", `{"seqs":[8]}`, 200, `"op":"burn"`)
	desk.expect("POST /v1/revert", `{"seqs":[8],"plan":"any"}`, 403, "apply a revert")
}

func TestOnlyAServiceBeginsOrEndsAHold(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	shop := r.as("shop", "service")
	desk := r.as("desk", "support")
	shop.expect("POST /v1/tx", tx("hold", holdGold("bid", 1)), 200)
	release := `{"op":"release","hold":"bid","from":"alice"}`
	for _, op := range []string{holdGold("x", 1), release, `{"op":"capture","hold":"bid","from":"alice","to":"shop"}`} {
		desk.expect("POST /v1/tx", tx("support:k", op), 403, "role support")
	}
	r.as("audit", "read-only").expect("GET /v1/accounts/alice/holds", "", 200, `"hold":"bid"`)
	shop.expect("POST /v1/tx", tx("release", release), 200)
}

func TestRevokedTokenEndsAtOnce(t *testing.T) {
	r := newRig(t, nil)
	old := r.as("billing", "service")
	old.expect("POST /v1/tx", tx("set-up", setUp), 200)
	feed := r.open("GET", "/v1/events?after=0&follow=true", nil, old.token)
	defer feed.Body.Close()
	r.expect("POST /v1/tokens/revoke", `{"name":"billing"}`, 200)
	r.node.Do("later", mint)
	if text, err := io.ReadAll(
		feed.Body,
	); err != nil || strings.Contains(string(text), "later") ||
		!strings.Contains(string(text), "revoked") {
		t.Errorf("the feed gave %s, %v", text, err)
	}
	successor := r.as("billing", "service")
	successor.expect("GET /v1/status", "", 200)
	old.expect("GET /v1/status", "", 401, "revoked")
	successor.token += "x"
	successor.expect("GET /v1/status", "", 401)
}
