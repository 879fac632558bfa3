package api

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
)

func newPageRig(t *testing.T, manifest string, guests GuestPolicy) *rig {
	game := sim.NewRules(fstest.MapFS{"world.toml": {Data: []byte(manifest)}})
	game.SetPage(&sim.Page{
		Files: fstest.MapFS{"index.html": {Data: []byte("<!doctype html>")}, "js/play.js": {Data: []byte("play()")}},
		Data:  func(m *sim.Manifest) any { return m.Name },
	})
	r := newRig(t, func(c *node.Config) {
		var err error
		c.Game = game
		c.Starter, err = game.StarterCatalog()
		must(t, err)
	})
	r.api.ServePage(game, guests)
	return r
}

const withZone = "name = 'isle'\nzones.a = {min = [0, 0], max = [9, 9]}"

// browse makes a request with no token. A header is "Name: value".
func (r *rig) browse(request, body string, headers ...string) (int, http.Header, string) {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	must(r.t, err)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			req.Host = value
		} else {
			req.Header.Set(name, value)
		}
	}
	resp, err := http.DefaultClient.Do(req)
	must(r.t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	must(r.t, err)
	return resp.StatusCode, resp.Header, string(reply)
}

func secret(n int) string { return fmt.Sprintf(`{"secret": "%032d"}`, n) }

func TestThePageNeedsNoTokenAndAllowsNoForeignScript(t *testing.T) {
	r := newPageRig(t, withZone, NoGuests)
	for path, want := range map[string]string{
		"/play":            "text/html <!doctype html>",
		"/play/js/play.js": "text/javascript play()",
		"/play/data.json":  `application/json "isle"`,
	} {
		status, header, body := r.browse("GET "+path, "")
		kind, _, _ := strings.Cut(header.Get("Content-Type"), ";")
		if status != 200 || kind+" "+body != want || header.Get("Content-Security-Policy") != pagePolicy {
			t.Errorf("%s gave %d %v %s", path, status, header, body)
		}
		if status, _, _ := r.browse("GET "+path, "", "If-None-Match: "+header.Get("ETag")); status != 304 {
			t.Errorf("%s again gave %d", path, status)
		}
	}
	for _, path := range []string{"/play/js", "/play/js/", "/play/%2e%2e/world.toml", "/play/nothing"} {
		if status, _, body := r.browse("GET "+path, ""); status != 404 {
			t.Errorf("%s gave %d %s", path, status, body)
		}
	}
	if status, _, body := newPageRig(
		t,
		"name = 'ledger'",
		AllGuests,
	).browse("POST /play/guest", secret(1)); status != 404 ||
		!strings.Contains(body, "no zones") {
		t.Errorf("a world with no zones gave %d %s", status, body)
	}
}

func TestWhoIsLetInAsAGuest(t *testing.T) {
	rigs := []*rig{
		newPageRig(t, withZone, NoGuests),
		newPageRig(t, withZone, LocalGuests),
		newPageRig(t, withZone, AllGuests),
	}
	for header, want := range map[string]string{
		"Host: localhost:7700":        "[403 200 200]",
		"Host: [::1]:7700":            "[403 200 200]",
		"Sec-Fetch-Site: same-origin": "[403 200 200]",
		"Host: play.example.com":      "[403 403 200]",
		"X-Forwarded-For: 192.0.2.1":  "[403 403 200]",
		"Sec-Fetch-Site: cross-site":  "[403 403 403]",
		"Origin: https://example.com": "[403 403 403]",
	} {
		var got []int
		for _, r := range rigs {
			status, _, _ := r.browse("POST /play/guest", secret(1), header)
			got = append(got, status)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s gave %v, want %s", header, got, want)
		}
	}
	rigs[0].expect("GET /v1/accounts", "", 200, `[]`)
}

func TestAGuestIsItsSecret(t *testing.T) {
	r := newPageRig(t, withZone, AllGuests)
	for _, body := range []string{
		"",
		"{}",
		`{"secret": "short"}`,
		`{"secret": 1}`,
		`{"account": "alice"}`,
		`{"secret": "` + strings.Repeat("x", 129) + `"}`,
	} {
		r.expect("POST /play/guest", body, 400)
	}
	for range 2 {
		r.expect("POST /play/guest", secret(0), 200, `"ticket"`)
	}
	// Browsers keep their secrets, so this must never change.
	const account = "guest-c080449cd536129f21e279c035fc2128"
	var list struct{ Accounts []string }
	must(t, json.Unmarshal([]byte(r.expect("GET /v1/accounts", "", 200)), &list))
	if fmt.Sprint(list.Accounts) != "["+account+"]" {
		t.Fatal(list)
	}
	r.expect("POST /v1/tx", tx("delete", `{"op":"delete_account","account":"`+account+`"}`), 200)
	r.expect("POST /play/guest", secret(0), 404, "has been deleted")
	r.expect("POST /v1/tickets", `{"account":"`+account+`"}`, 404, "has been deleted")

	r.expect("POST /play/guest", secret(1), 200)
	made := 0
	for status := 200; status == 200 && made < 10*guestBurst; made++ {
		status, _, _ = r.browse("POST /play/guest", secret(2+made))
	}
	if made < guestBurst-3 || made == 10*guestBurst {
		t.Errorf("%d guests were made", made)
	}
	r.expect("POST /play/guest", secret(1), 200)
}
