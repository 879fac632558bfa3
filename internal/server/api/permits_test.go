package api

import (
	"bufio"
	"io"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/logintest"
)

// reader returns a copy of the rig that uses a new read-only token.
func (r *rig) reader(name string) *rig {
	other := *r
	made := r.expect("POST /v1/tokens", `{"name":"`+name+`","role":"read-only"}`, 200)
	other.token = decode[struct{ Token string }](r.t, made).Token
	return &other
}

func TestOneTokenCannotKeepAllTheFeeds(t *testing.T) {
	r := newLoadRig(t)
	r.api.feeds.used.Add(maxFeeds - 3)
	greedy := r.reader("greedy")
	modest := r.reader("modest")
	follow := func(caller *rig) io.Reader {
		resp := caller.open("GET", "/v1/events?follow=true", nil, caller.token)
		t.Cleanup(func() { _ = resp.Body.Close() })
		if resp.StatusCode != 200 {
			t.Fatalf("the feed gave %d", resp.StatusCode)
		}
		return resp.Body
	}
	oldest := follow(greedy)
	follow(greedy)
	newest := follow(greedy)
	greedy.expect("GET /v1/events", "", 429, "open feeds")

	follow(modest)
	text, err := io.ReadAll(newest)
	must(t, err)
	if !strings.Contains(string(text), `{"error":{"code":"overloaded"`) {
		t.Errorf("the newest feed ended with %s", text)
	}
	// Two against one is as even as three can be shared.
	modest.expect("GET /v1/events", "", 429)
	greedy.expect("GET /v1/events", "", 429)
	r.node.Do("later", mint)
	for lines := bufio.NewScanner(oldest); !strings.Contains(lines.Text(), `"later"`); {
		if !lines.Scan() {
			t.Fatal("the oldest feed has ended:", lines.Err())
		}
	}
}

func TestOneTokenCannotKeepAllTheSearches(t *testing.T) {
	r := newLoadRig(t)
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		r.node.Do(key, "%s", heavySwords(250, 0))
	}
	r.api.searches.used.Add(maxSearches - 2)
	greedy := r.reader("greedy")
	var newest io.Reader
	for range 2 { // their replies are too long to have ended unread
		resp := greedy.open("GET", "/v1/history?account=alice", nil, greedy.token)
		t.Cleanup(func() { _ = resp.Body.Close() })
		newest = resp.Body
	}
	r.expect("GET /v1/history?account=shop", "", 200, `"set-up"`)
	text, err := io.ReadAll(newest)
	lastLine := string(text[max(len(text)-300, 0):])
	must(t, err)
	if !strings.Contains(lastLine, `{"error":{"code":"overloaded"`) {
		t.Errorf("the newest search ended with %s", lastLine)
	}
}

func TestStalledStrangersMakeWayForALogin(t *testing.T) {
	r := newRig(t, nil)
	keys := httptest.NewServer(new(logintest.Provider))
	defer keys.Close()
	config := login.Config{
		JWKS:      keys.URL,
		Issuer:    logintest.Issuer,
		Audiences: []string{logintest.Audience},
		Claim:     "sub",
		Rate:      1,
	}
	verifier, err := login.New(config, slog.New(slog.DiscardHandler))
	must(t, err)
	r.api.ServeLogin(verifier)
	r.api.logins.used.Add(maxLogins - 1)
	r.stall("POST /v1/login", 100, "{")
	r.awaitWaiting(1, receiving)
	must(t, harness.Await("a login to be looked at", func() bool { return r.status("POST", "/v1/login", "") == 401 }))
}
