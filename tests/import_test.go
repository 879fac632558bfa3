package tests

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/worlddb/worldd/internal/testing/harness"
)

func TestImportScripts(t *testing.T) {
	params := scripts("testdata/import")
	params.Cmds["players"] = writePlayers
	params.Cmds["stall"] = stallRequests
	params.Cmds["stalled"] = awaitStall
	testscript.Run(t, params)
}

// TestImportManual checks that the manual's commands, files and output match the transcripts'.
func TestImportManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/import.md")
	must(t, err)
	var transcript []byte
	for _, name := range []string{"move_in", "holds", "rows"} {
		script, err := os.ReadFile("testdata/import/" + name + ".txtar")
		must(t, err)
		transcript = append(transcript, script...)
	}
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(blocks) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, block := range blocks {
		for line := range bytes.Lines(block[1]) {
			if !bytes.Contains(transcript, line) {
				t.Errorf("the transcripts lack %q", line)
			}
		}
	}
}

// players FILE COUNT writes a table in which each of that many accounts has 7 gold.
func writePlayers(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	text := []byte("account,currency,amount\n")
	for i := range count {
		text = fmt.Appendf(text, "player%d,gold,7\n", i)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o600))
}

// stall TEXT puts a proxy at $PROXY. It forwards the first request that contains the text, and answers no such request.
func stallRequests(ts *testscript.TestScript, _ bool, args []string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: ts.Getenv("WORLDD_HTTP")})
	signal := ts.MkAbs("stalled")
	var first sync.Once
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the server refuses a part of one
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !strings.Contains(r.URL.Path+string(body), args[0]) {
			proxy.ServeHTTP(w, r)
			return
		}
		first.Do(func() {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			_ = os.WriteFile(signal, nil, 0o600) // or stalled fails
		})
		<-r.Context().Done()
	}))
	ts.Setenv("PROXY", server.URL)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
}

// stalled waits until the proxy has kept an answer back.
func awaitStall(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(harness.Await("the proxy", func() bool { return os.Remove(ts.MkAbs("stalled")) == nil }))
}
