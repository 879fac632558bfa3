package tests

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"golang.org/x/text/encoding/unicode"
)

// TestScripts runs the transcripts in testdata. Servers there listen on $WORLDD_HTTP, never on the default port.
func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata")) }

// TestPostgresScripts gives its transcripts a database at $POSTGRES, and the command sql.
func TestPostgresScripts(t *testing.T) {
	db := pgtest.Start(t)
	params := scripts("testdata/postgres")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("POSTGRES", db.URL())
		env.Setenv("POSTGRES_ADDRESS", db.Address)
		return setUp(env)
	}
	params.Cmds["sql"] = func(ts *testscript.TestScript, _ bool, args []string) {
		rows, err := db.Query(args[0])
		ts.Check(err)
		_, _ = io.WriteString(ts.Stdout(), rows+"\n")
	}
	testscript.Run(t, params)
}

func scripts(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", string(binaries)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("WORLDD_HTTP", harness.FreeAddress())
			env.Setenv("OTHER_HTTP", harness.FreeAddress())
			env.Setenv("FIELD", harness.FlatWorldManifest())
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"ready":   ready,
			"status":  status,
			"exits":   exits,
			"post":    post,
			"notepad": notepad,
			"flip":    flip,
		},
	}
}

// status PATTERN waits until the output of worldctl status matches the pattern.
func status(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(harness.Await(args[0], func() bool {
		return ts.Exec("worldctl", "status") == nil && regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout"))
	}))
}

// ready waits for the server.
func ready(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(harness.Await("/readyz", (&harness.Server{Address: ts.Getenv("WORLDD_HTTP")}).Ready))
}

// exits CODE COMMAND... runs a command that must fail with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// post BODY sends a transaction as curl -d does, with the token from the default data directory.
func post(ts *testscript.TestScript, _ bool, args []string) {
	req, err := http.NewRequest("POST", "http://"+ts.Getenv("WORLDD_HTTP")+"/v1/tx", strings.NewReader(args[0]))
	ts.Check(err)
	req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(ts.ReadFile("worldd-data/admin.token")))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	ts.Check(err)
	defer resp.Body.Close()
	_, err = io.Copy(ts.Stdout(), resp.Body)
	ts.Check(err)
}

// notepad FILE saves a file again as UTF-16 with CRLF.
func notepad(ts *testscript.TestScript, _ bool, args []string) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).
		NewEncoder().
		String(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

// flip FILE TEXT changes one bit where the file has the text.
func flip(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	data[strings.Index(string(data), args[1])] ^= 1
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o600))
}

// TestReadmeTransactions sends the transactions that the README tells a newcomer to send.
func TestReadmeTransactions(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	must(t, err)
	s := newServer(t, "data")
	must(t, s.Start())
	for _, match := range regexp.MustCompile(`(?s)/v1/tx -d '(.*?)'`).FindAllSubmatch(readme, -1) {
		_, err := binaries.Ctl("tx", "--data", s.Dir, string(match[1]))
		must(t, err)
	}
	if out, err := binaries.Ctl("account", "alice", "--data", s.Dir); err != nil ||
		!strings.Contains(string(out), "60 gold\n  1 sword") {
		t.Fatalf("%s%v", out, err)
	}
}
