package tests

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

// drill is one section of the runbook, and the transcript that rehearses it.
type drill struct{ title, commands, file string }

func drills(t *testing.T) (found []drill) {
	runbook, err := os.ReadFile("../docs/runbook.md")
	must(t, err)
	for _, section := range strings.Split(string(runbook), "\n## ")[1:] {
		d := drill{}
		d.title, _, _ = strings.Cut(section, "\n")
		if d.title == "Alarms" {
			continue
		}
		d.file = "testdata/drills/" + strings.ToLower(strings.ReplaceAll(d.title, " ", "_")) + ".txtar"
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
			d.commands += block[1]
		}
		found = append(found, d)
	}
	return found
}

func TestDrillsRunTheRunbooksCommandsInOrder(t *testing.T) {
	for _, d := range drills(t) {
		transcript, err := os.ReadFile(d.file)
		must(t, err)
		if d.commands == "" {
			t.Errorf("%s has no commands", d.title)
		}
		lines := strings.Split(string(transcript), "\n")
		for command := range strings.Lines(d.commands) {
			command = strings.TrimSpace(regexp.MustCompile(` [#>] .*`).ReplaceAllString(command, ""))
			at := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSuffix(line, " &") == "exec "+command })
			lines = lines[at+1:]
			if at < 0 {
				t.Errorf("%s does not go on to %q", d.file, command)
			}
		}
	}
}

func TestRunbookHasEveryAlarm(t *testing.T) {
	runbook, err := os.ReadFile("../docs/runbook.md")
	must(t, err)
	sources, err := filepath.Glob("../internal/commit/*/*.go")
	must(t, err)
	count := 0
	for _, path := range sources {
		source, err := os.ReadFile(path)
		must(t, err)
		for _, match := range regexp.MustCompile(`\balarm[A-Z]\w+ += "(\w+)"`).FindAllSubmatch(source, -1) {
			count++
			if !strings.Contains(string(runbook), "`"+string(match[1])+"`") {
				t.Errorf("the runbook lacks %s", match[1])
			}
		}
	}
	if count == 0 {
		t.Error("no alarm was found in the source")
	}
}

func TestDrills(t *testing.T) {
	for _, d := range drills(t) {
		t.Run(d.title, func(t *testing.T) {
			t.Parallel()
			params := scripts("")
			s := &stage{t: t}
			if transcript, _ := os.ReadFile(d.file); strings.Contains(string(transcript), "postgres start") {
				s.db = pgtest.Start(t)
			}
			params.Files = []string{d.file}
			for name, run := range map[string]func(*testscript.TestScript, []string){
				"postgres": s.postgres, "sql": s.sql, "now": setNow, "grab": grab,
				"cluster": s.startCluster, "restart": s.restart, "audit": s.audit,
			} {
				params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) { run(ts, args) }
			}
			testscript.Run(t, params)
		})
	}
}

// stage is the environment in which a drill's commands run.
type stage struct {
	t       *testing.T
	db      pgtest.DB
	stopped bool
	cluster cluster
	market  *market
	stop    func()
}

// postgres start|stop controls the database at $POSTGRES.
func (s *stage) postgres(ts *testscript.TestScript, args []string) {
	ts.Setenv("POSTGRES", s.db.URL())
	if args[0] == "stop" {
		s.db.Crash()
	} else if s.stopped {
		ts.Check(s.db.Start())
	}
	s.stopped = args[0] == "stop"
}

func (s *stage) sql(ts *testscript.TestScript, args []string) {
	rows, err := s.db.Query(args[0])
	ts.Check(err)
	_, _ = io.WriteString(ts.Stdout(), rows+"\n")
}

// now NAME sets a variable to a time between two commands.
func setNow(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], time.Now().Format(time.RFC3339Nano))
}

// grab NAME PATTERN sets a variable to the pattern's group in the last output.
func grab(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// cluster starts three nodes, and callers that trade on them.
func (s *stage) startCluster(ts *testscript.TestScript, _ []string) {
	s.cluster, s.market = startCluster(s.t, "--postgres", s.db.URL())
	s.stop = s.market.trade(0)
	ts.Setenv("WORLDD_DATA", s.cluster.Nodes[0].Dir)
}

// restart NAME does what a supervisor would, and points worldctl at that node.
func (s *stage) restart(ts *testscript.TestScript, args []string) {
	n := s.cluster.Nodes[slices.IndexFunc(s.cluster.Nodes, func(n *harness.Node) bool { return n.Name == args[0] })]
	s.market.awaitTrades(100)
	ts.Check(n.End(syscall.SIGTERM))
	ts.Check(n.Start())
	ts.Setenv("WORLDD_DATA", n.Dir)
}

func (s *stage) audit(ts *testscript.TestScript, _ []string) {
	s.stop()
	s.market.audit()
	ts.Check(s.cluster.AwaitAgreement())
}
