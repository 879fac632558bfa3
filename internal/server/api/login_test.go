package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/internal/testing/logintest"
)

// logInByProvider exercises /v1/login on a server that has zones, and no provider yet.
func logInByProvider(t *testing.T, admin *rig) {
	r := *admin
	key := logintest.NewKey(t, "1")
	provider := new(logintest.Provider)
	as := func(subject string) string {
		return fmt.Sprintf(`{"token":%q}`, key.Token(logintest.Claims{"sub": subject}))
	}
	r.token = ""
	r.expect("POST /v1/login", as("ann"), 404, "--login-jwks")

	keys := httptest.NewServer(provider)
	t.Cleanup(keys.Close)
	verifier, err := login.New(
		login.Config{
			JWKS:      keys.URL,
			Issuer:    logintest.Issuer,
			Audiences: []string{logintest.Audience},
			Claim:     "sub",
			Rate:      1,
		},
		slog.New(slog.DiscardHandler),
	)
	must(t, err)
	var follower sync.WaitGroup
	follower.Go(func() { verifier.WatchKeys(t.Context()) })
	t.Cleanup(follower.Wait)
	r.api.ServeLogin(verifier)
	r.expect("POST /v1/login", as("ann"), 503, "keys cannot be read now")
	provider.Publish(key)
	for range 2 {
		r.expect("POST /v1/login", as("auth0|1"), 200, `{"account":"auth0|1","ticket":"wd1.`)
	}
	admin.expect("GET /v1/history?account=auth0|1", "", 200, `"reason":"login","actor":"login"`)
	r.expect("POST /v1/login", as(strings.Repeat("x", 128)), 200)
	r.expect("POST /v1/login", as(`a"<\`), 200, `"account":"a\"<\\"`)

	admin.expect(
		"POST /v1/tx",
		tx("barred", `{"op":"create_account","account":"bank","system":true},{"op":"freeze","account":"auth0|1"},
		{"op":"create_account","account":"gone"},{"op":"delete_account","account":"gone"}`),
		200,
	)
	r.expect("POST /v1/login", as("bank"), 403, "system account")
	r.expect("POST /v1/login", as("gone"), 404, "has been deleted")
	r.expect("POST /v1/login", as("auth0|1"), 422, `"frozen"`)
	admin.expect("POST /v1/hibernate", `{"accounts":["auth0|1"]}`, 200, `"hibernated":true`)
	r.expect("POST /v1/login", as("auth0|1"), 422, `"frozen"`)
	admin.expect("POST /v1/tx", tx("pardon", `{"op":"unfreeze","account":"auth0|1"}`), 200)
	admin.expect("POST /v1/hibernate", `{"accounts":["auth0|1"]}`, 200, `"hibernated":true`)
	r.expect("POST /v1/login", as("auth0|1"), 200)

	r.expect("POST /v1/login", "", 401, "send the identity provider's token")
	admin.expect("POST /v1/login", "", 401, "not a signed JWT")
	r.expect("POST /v1/login", fmt.Sprintf(`{"token":%q}`, key.Token(logintest.Claims{"sub": "late", "exp": 1})), 401,
		"expired at 1970")
	admin.expect("GET /v1/accounts/late", "", 404)
	r.expect("POST /v1/login", `{"token":7}`, 400, "token")
	r.expect("POST /v1/login", `{"account":"a"}`, 400, `unknown field \"account\"`)
	r.expect("POST /v1/login?token=a", "", 400, "unknown parameter")
	r.expect("POST /v1/login", as(strings.Repeat("x", maxLoginBytes)), 413)
	r.expect("GET /v1/login", "", 405, "takes POST")
	r.api.logins.tryAcquire(maxLogins)
	r.expect("POST /v1/login", as("ann"), 429)
	admin.expect("GET /v1/status", "", 200)
	r.api.logins.release(maxLogins)

	r.expect("POST /v1/login", as("alice"), 200)
	made := 0
	for status := 200; status == 200 && made < 10*login.NewAccountBurst; made++ {
		status, _, _ = r.browse("POST /v1/login", as(fmt.Sprint("newcomer-", made)))
	}
	if made < login.NewAccountBurst-10 || made == 10*login.NewAccountBurst {
		t.Errorf("%d accounts were made before the first refusal", made)
	}

	r.token = key.Token(nil)
	r.expect("POST /v1/login", "{}", 200, `"account":"alice"`)
	r.expect("GET /v1/status", "", 401)
	for request, status := range map[string]int{
		"OPTIONS /v1/login":   204,
		"POST /v1/login":      401,
		"OPTIONS /v1/tickets": 401,
	} {
		method, path, _ := strings.Cut(request, " ")
		resp := r.open(method, path, http.NoBody, "")
		must(t, resp.Body.Close())
		if resp.StatusCode != status || (resp.Header.Get("Access-Control-Allow-Origin") == "*") != (path == loginPath) {
			t.Errorf("%s gave %d and %v", request, resp.StatusCode, resp.Header)
		}
	}
}
