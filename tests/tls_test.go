package tests

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/tlstest"
)

// startWithTLS starts a server and waits for its first output, since the harness asks /readyz without TLS.
func startWithTLS(t *testing.T, s *harness.Server, cert, key string) {
	s.Env = []string{"WORLDD_TLS_CERT=" + cert, "WORLDD_TLS_KEY=" + key}
	must(t, s.Launch())
	must(t, harness.Await("the links", func() bool { return s.Exited() || strings.Contains(s.Log(), "Play at") }))
	if s.Exited() {
		t.Fatal("the server has stopped")
	}
}

func ctlSays(t *testing.T, succeeds bool, want string, args ...string) {
	t.Helper()
	out, err := binaries.Ctl(args...)
	mentions(t, string(out), want)
	if (err == nil) != succeeds {
		t.Fatalf("worldctl %v: %v\n%s", args, err, out)
	}
}

func TestEverythingWorksOverTLSAndThroughARenewal(t *testing.T) {
	t.Parallel()
	authority := tlstest.New(t)
	s := newServer(t, "data")
	cert, key := authority.Issue(time.Now().Add(time.Hour), "localhost")
	startWithTLS(t, s, cert, key)
	host := strings.Replace(s.Address, "127.0.0.1", "localhost", 1)
	url := "https://" + host
	transport := authority.Transport()
	mentions(t, s.Log(), "worldd is serving "+url, "Play at "+url+"/play")
	read := func(method, path, request string) string {
		req, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(request))
		must(t, err)
		resp, err := transport.RoundTrip(req)
		must(t, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return fmt.Sprint("until ", resp.TLS.PeerCertificates[0].NotAfter.Unix(), " ", string(body))
	}
	mentions(t, read("GET", "/play/", ""), "<!doctype html>")
	mentions(t, read("POST", "/play/guest", fmt.Sprintf(`{"secret": "%032d"}`, 1)), `"wss://`+host+`/connect"`)
	service, err := client.New(client.Config{Servers: []string{url}, Token: harness.Token, HTTP: transport})
	must(t, err)
	defer service.Close()
	p := logIn(t, service, client.TicketRequest{Account: "alice"}, player.Config{WebSocket: true, HTTP: transport})

	ctlSays(t, true, "leader", "status", "--data", s.Dir)
	ctlSays(t, true, "leader", "status", "--server", host, "--tls-ca", authority.File)
	ctlSays(t, true, "2 in idle", "bots", "--data", s.Dir, "--tls-ca", authority.File, "--websocket",
		"--scenario", "idle", "--count", "2", "--duration", "100ms")
	ctlSays(t, false, "give a private authority as --tls-ca", "status", "--server", url)
	ctlSays(t, false, "cannot verify", "status", "--server", s.Address, "--tls-ca", authority.File)
	ctlSays(t, false, "has no certificate in PEM", "status", "--server", url, "--tls-ca", key)
	// The server hangs up on a large request before it has all been sent.
	large := filepath.Join(t.TempDir(), "large.jsonl")
	line := fmt.Sprintf(`{"key":"k","ops":[{"op":"put_doc","account":"a","name":"d","value":"%060000d"}]}`, 0)
	must(t, os.WriteFile(large, []byte(strings.Repeat(line, 20)), 0o600))
	for _, command := range []string{
		"status", "ready", "account alice", "history --item 1", "revert --seq 1", "checkpoint", "hibernate alice",
		"token list", "cluster status",
		"sink rebuild", "freeze alice", "bots", "backup --to " + large + ".backup", "export accounts", "tx " + large,
	} {
		ctlSays(t, false, "has TLS: give its URL with https://", append(strings.Fields(command), "--server", host)...)
	}
	stranger, err := client.New(client.Config{Servers: []string{url}, Token: harness.Token, RetryFor: -1})
	must(t, err)
	defer stranger.Close()
	createBob := client.Tx{Ops: []client.Op{client.CreateAccount{Account: "bob"}}}
	if _, err := stranger.Do(t.Context(), createBob); !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("a transaction that was never sent gave %v", err)
	}

	end := time.Now().Add(2 * time.Hour)
	newCert, newKey := authority.Issue(end, "localhost")
	must(t, errors.Join(os.Rename(newCert, cert), os.Rename(newKey, key)))
	must(t, harness.Await("the renewal", func() bool {
		return strings.Contains(s.Log(), "a renewed certificate is in use")
	}))
	mentions(t, read("GET", "/metrics", ""), fmt.Sprint("until ", end.Unix()),
		fmt.Sprint("worldd_certificate_expiry_timestamp_seconds ", float64(end.Unix())))
	awaitMotion(t, p, logIn(t, service, client.TicketRequest{Account: "bob"}, player.Config{}), 20)
	if p.Status().Reconnects > 0 {
		t.Error("the renewal has cut a player off")
	}
	must(t, s.End(syscall.SIGTERM))
	if strings.Contains(s.Log(), "handshake") {
		t.Error("a stranger can write to the log")
	}
}

func TestWorldctlKnowsItsOwnServerWhateverTheCertificate(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	usurper := newServer(t, "usurper")
	cert, key := tlstest.New(t).Issue(time.Now().Add(-time.Hour), "play.example")
	startWithTLS(t, s, cert, key)
	mentions(t, s.Log(), "callers will refuse the certificate", "is valid only from")
	ctlSays(t, true, "ready", "ready", "--data", s.Dir)

	s.Kill()
	usurper.Address = s.Address
	startWithTLS(t, usurper, cert, key)
	ctlSays(t, false, "another has its address", "status", "--data", s.Dir)

	usurper.Kill()
	s.Env = nil
	must(t, s.Start())
	ctlSays(t, true, "leader", "status", "--data", s.Dir)
	ctlSays(t, false, "give its URL with http://", "status", "--server", "https://"+s.Address)
}

// refusesToServe runs a server with flags that must end it, before it has made its directory.
func refusesToServe(t *testing.T, status int, want string, flags ...string) {
	t.Helper()
	s := newServer(t, "data")
	if s.Start(flags...) == nil {
		t.Fatalf("it serves with %v", flags)
	}
	mentions(t, s.Log(), want)
	if _, err := os.Stat(s.Dir); err == nil || s.ProcessState.ExitCode() != status {
		t.Errorf("with %v it exits %d, and its directory: %v", flags, s.ProcessState.ExitCode(), err)
	}
}

func TestABadCertificateStopsAStart(t *testing.T) {
	t.Parallel()
	authority := tlstest.New(t)
	cert, key := authority.Issue(time.Now().Add(time.Hour), "localhost")
	refusesToServe(t, 2, "give both --tls-cert and --tls-key", "--tls-cert", cert)
	refusesToServe(t, 1, "must be the key of the first certificate", "--tls-cert", authority.File, "--tls-key", key)
}
