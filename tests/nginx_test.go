package tests

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/tlstest"
)

// nginxFrame stands in for /etc/nginx/nginx.conf. It only keeps nginx in the test's directory, and in one process.
const nginxFrame = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    %s
}
`

// startNginx runs the real nginx with a site that listens on address.
func startNginx(t *testing.T, address, site string) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs nginx")
	}
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx"
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxFrame, site), 0o600))
	log := filepath.Join(dir, "nginx.log")
	nginx, err := harness.Launch(exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr"), log)
	if err != nil {
		t.Fatalf("%v; scripts/need nginx installs it", err)
	}
	t.Cleanup(func() { _ = nginx.End(syscall.SIGKILL) })
	must(t, harness.Await("nginx", func() bool {
		conn, err := net.Dial("tcp", address)
		return nginx.Exited() || err == nil && conn.Close() == nil
	}))
	if nginx.Exited() {
		text, _ := os.ReadFile(log)
		t.Fatalf("nginx has stopped: %s", text)
	}
}

// behindNginx returns the URL of a bare proxy_pass to a server, with only the given directives beside it.
func behindNginx(t *testing.T, s *harness.Server, directives string) string {
	address := harness.FreeAddress()
	startNginx(t, address,
		fmt.Sprintf("server { listen %s; location / { proxy_pass %s; %s } }", address, s.URL(), directives))
	return "http://" + address
}

// request returns the status and the body of a reply. The token may be empty.
func request(t *testing.T, transport http.RoundTripper, method, url, token, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := transport.RoundTrip(req)
	must(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(reply)
}

func connectThrough(t *testing.T, transport http.RoundTripper, url string) *client.Client {
	c, err := client.New(
		client.Config{Servers: []string{url}, Token: harness.Token, HTTP: transport, RetryFor: time.Minute})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// openFeed follows the feed for up to a minute.
func openFeed(t *testing.T, transport http.RoundTripper, url string, after uint64) *bufio.Reader {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, "GET", fmt.Sprint(url, "/v1/events?follow=true&after=", after), nil)
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+harness.Token)
	resp, err := transport.RoundTrip(req)
	must(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return bufio.NewReader(resp.Body)
}

// expectLiveFeed commits a transaction while a feed is open, and reads it there. A proxy that buffers holds it back.
func expectLiveFeed(t *testing.T, transport http.RoundTripper, url string) {
	c := connectThrough(t, transport, url)
	feed := openFeed(t, transport, url, do(t, c, client.CreateAccount{Account: "before the feed"}).Seq)
	do(t, c, client.CreateAccount{Account: "in the feed"})
	line, err := feed.ReadString('\n')
	must(t, err)
	mentions(t, line, "in the feed")
}

// bulkyTx makes an account with a document of about 12 KB.
func bulkyTx(account string) client.Tx {
	return client.Tx{Key: account, Ops: []client.Op{
		client.CreateAccount{Account: account},
		client.PutDoc{Account: account, Name: "save", Value: strings.Repeat("x", 12_000)},
	}}
}

// expectBulkyCallsToPass sends 2.4 MB as concurrent calls, and as much again as one batch.
func expectBulkyCallsToPass(t *testing.T, c *client.Client) {
	var callers sync.WaitGroup
	var batch []client.Tx
	for i := range 200 {
		batch = append(batch, bulkyTx(fmt.Sprint("batched-", i)))
		callers.Go(func() {
			_, err := c.Do(t.Context(), bulkyTx(fmt.Sprint("gathered-", i)))
			if err != nil {
				t.Errorf("call %d: %v", i, err)
			}
		})
	}
	callers.Wait()
	var last uint64
	for i, outcome := range c.DoBatch(t.Context(), batch) {
		if outcome.Err != nil || outcome.Seq <= last {
			t.Fatalf("transaction %d has seq %d after %d, and %v", i, outcome.Seq, last, outcome.Err)
		}
		last = outcome.Seq
	}
}

func TestTheShippedNginxConfigurationCarriesTheAPITheFeedAndPlayers(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress()
	url := "https://" + address
	s := newServer(t, "data", "--guests", "--advertise-websocket", "wss://"+address+"/connect")
	authority := tlstest.New(t)
	cert, key := authority.Issue(time.Now().Add(time.Hour), "127.0.0.1")
	site := projectFile(t, "deploy/nginx/worldd.conf")
	here := strings.NewReplacer("127.0.0.1:7700", s.Address, "443", address, "/etc/worldd/fullchain.pem", cert,
		"/etc/worldd/privkey.pem", key)
	startNginx(t, address, here.Replace(site))
	must(t, s.Start())
	transport := authority.Transport()

	expectLiveFeed(t, transport, url)
	c := connectThrough(t, transport, url)
	expectBulkyCallsToPass(t, c)
	mover := logIn(t, c, client.TicketRequest{Account: "alice"}, player.Config{WebSocket: true, HTTP: transport})
	watcher := logIn(t, c, client.TicketRequest{Account: "bob"}, player.Config{WebSocket: true, HTTP: transport})
	mentions(t, mover.Status().Node, "wss://"+address)
	awaitMotion(t, mover, watcher, 1)

	for path, want := range map[string]int{"/play/": 200, "/console/": 200, "/metrics": 404, "/debug/pprof/": 404} {
		status, _ := request(t, transport, "GET", url+path, harness.Token, "")
		if status != want {
			t.Errorf("%s gave %d, want %d", path, status, want)
		}
	}
	guest := fmt.Sprintf(`{"secret": "%032d"}`, 1)
	status, reply := request(t, transport, "POST", url+"/play/guest", "", guest)
	mentions(t, reply, `"ticket"`)
	for logins := 0; logins < 150 && status == http.StatusOK; logins++ {
		status, _ = request(t, transport, "POST", url+"/play/guest", "", guest)
	}
	if status != http.StatusTooManyRequests {
		t.Errorf("one source logged in again and again, and at last got %d", status)
	}
}

func TestAReplyThatACrashCutsOffDoesNotPassForWholeThroughABareProxyPass(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	url := behindNginx(t, s, "")
	must(t, s.Start())
	do(t, connectThrough(t, nil, url), client.CreateAccount{Account: "alice"})
	_, whole := request(t, http.DefaultTransport, "GET", url+"/v1/events", harness.Token, "")
	mentions(t, whole, "alice")

	feed := openFeed(t, http.DefaultTransport, url, 0)
	_, err := feed.ReadString('\n')
	must(t, err)
	s.Kill()
	_, err = io.ReadAll(feed)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the reply ended with %v", err)
	}
}

func TestABareProxyPassCarriesTheFeedAndLargeBatches(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	url := behindNginx(t, s, "")
	must(t, s.Start())
	expectLiveFeed(t, http.DefaultTransport, url)
	expectBulkyCallsToPass(t, connectThrough(t, nil, url))
}

func TestAProxyMakesALoopbackServerPublic(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	proxies := map[string]string{
		"bare": behindNginx(t, s, ""),
		"for WebSockets": behindNginx(t, s,
			`proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";`),
		"with headers": behindNginx(t, s, "proxy_http_version 1.1; proxy_set_header X-Real-IP $remote_addr;"),
	}
	must(t, s.Start())
	for name, url := range proxies {
		anonymous, _ := request(t, http.DefaultTransport, "GET", url+"/metrics", "", "")
		withToken, _ := request(t, http.DefaultTransport, "GET", url+"/metrics", harness.Token, "")
		guest, _ := request(t, http.DefaultTransport, "POST", url+"/play/guest", "", fmt.Sprintf(`{"secret": "%032d"}`, 1))
		if anonymous != 401 || withToken != 200 || guest != 403 {
			t.Errorf("%s: the metrics gave %d, and with a token %d; a guest got %d", name, anonymous, withToken, guest)
		}
	}
}

// lowBodyLimit is far below the size of a client's batch, so only splitting gets one through.
const lowBodyLimit = "client_max_body_size 100k;"

func TestTheGoClientSplitsABatchThatNginxRefuses(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	c := connectThrough(t, nil, behindNginx(t, s, lowBodyLimit))
	must(t, s.Start())
	expectBulkyCallsToPass(t, c)

	huge := client.Tx{Key: "huge"}
	for i := range 10 {
		huge.Ops = append(huge.Ops, bulkyTx(fmt.Sprint("huge-", i)).Ops...)
	}
	outcomes := c.DoBatch(t.Context(), []client.Tx{bulkyTx("before"), huge, bulkyTx("after")})
	if outcomes[0].Err != nil || !errors.Is(outcomes[1].Err, client.ErrTooLarge) || outcomes[2].Err != nil {
		t.Errorf("only the transaction that is too large by itself should fail: %v", outcomes)
	}
}

func TestWorldctlSplitsABatchThatNginxRefuses(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	url := behindNginx(t, s, lowBodyLimit)
	must(t, s.Start())
	var txs strings.Builder
	for i := range 100 {
		fmt.Fprintf(&txs, `{"key": "k%d", "ops": [{"op": "create_account", "account": "a%[1]d"}, `, i)
		fmt.Fprintf(&txs, `{"op": "put_doc", "account": "a%d", "name": "save", "value": "%012000d"}]}`+"\n", i, 0)
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "txs.jsonl"), []byte(txs.String()), 0o600))
	ctlSays(t, true, "k99: committed", "tx", filepath.Join(dir, "txs.jsonl"), "--server", url)

	huge := fmt.Sprintf(`{"key": "huge", "ops": [{"op": "create_account", "account": "huge"}%s]}`,
		strings.Repeat(fmt.Sprintf(`, {"op": "put_doc", "account": "huge", "name": "save", "value": "%012000d"}`, 0), 10))
	must(t, os.WriteFile(filepath.Join(dir, "huge.json"), []byte(huge), 0o600))
	ctlSays(t, false, "client_max_body_size", "tx", filepath.Join(dir, "huge.json"), "--server", url)
	ctlSays(t, true, "huge: committed", "tx", filepath.Join(dir, "huge.json"), "--server",
		behindNginx(t, s, "client_max_body_size 200k;"))

	exported, err := binaries.Command("worldctl", "export", "accounts", "--server", url).Output()
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "export.jsonl"), exported, 0o600))
	second := newServer(t, "second")
	must(t, second.Start())
	_, err = binaries.Ctl("import", filepath.Join(dir, "export.jsonl"), "--server", behindNginx(t, second, lowBodyLimit))
	must(t, err)
	ctlSays(t, true, "save", "account", "a99", "--data", second.Dir)
}
