package tests

import (
	"net/http"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

func expectMetrics(t *testing.T, url, token string, want int) {
	t.Helper()
	status, body := request(t, http.DefaultTransport, "GET", url+"/metrics", token, "")
	if status != want || strings.Contains(body, "worldd_ready") != (want == http.StatusOK) {
		t.Errorf("%s with the token %q gave %d, want %d: %.200s", url, token, status, want, body)
	}
}

func TestMetricsNeedATokenUnlessTheServerIsPrivate(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	must(t, s.Start())
	expectMetrics(t, s.URL(), "", http.StatusOK)
	token, err := binaries.Command("worldctl", "token", "create", "prometheus", "--role", "read-only", "--data", s.Dir).
		Output()
	must(t, err)

	for _, flags := range [][]string{
		{"--advertise", "play.example.com"}, {"--advertise-websocket", "wss://play.example.com/connect"},
	} {
		s.Kill()
		must(t, s.Start(flags...))
		expectMetrics(t, s.URL(), "", http.StatusUnauthorized)
		expectMetrics(t, s.URL(), "wrong", http.StatusUnauthorized)
		expectMetrics(t, s.URL(), strings.TrimSpace(string(token)), http.StatusOK)
	}
}

func TestTheMetricsListenerNeedsNoTokenAndServesNothingElse(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress()
	s := newServer(t, "data", "--metrics", address)
	must(t, s.Start())
	expectMetrics(t, "http://"+address, "", http.StatusOK)
	expectMetrics(t, s.URL(), "", http.StatusUnauthorized)
	status, _ := request(t, http.DefaultTransport, "GET", "http://"+address+"/v1/status", harness.Token, "")
	if status != http.StatusNotFound {
		t.Errorf("the API gave %d there", status)
	}
	refusesToServe(t, 1, "give another --metrics", "--metrics", address)
}
