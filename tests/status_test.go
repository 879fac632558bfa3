package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/world"
)

// startWithAlarm starts a cluster of one node with a manifest that it must ignore, which is the most harmless of
// alarms.
func startWithAlarm(t *testing.T, s *harness.Server) {
	dir := t.TempDir()
	key := filepath.Join(dir, "cluster.key")
	must(t, os.WriteFile(key, []byte("a secret of thirty-two bytes or more"), 0o600))
	raft := harness.FreeAddress()
	s.Flags = append(s.Flags, "--node", "a", "--raft", raft, "--peers", "a="+raft, "--cluster-key", key)
	must(t, s.Start())
	name := get[client.Status](t, s, "/v1/status").World
	s.Kill()
	manifest := filepath.Join(dir, "world.toml")
	must(t, os.WriteFile(manifest, fmt.Appendf(nil, "name = %q", name), 0o600))
	must(t, s.Start("--world", manifest))
}

func TestStatusShowsAlarmsFreeDiskAndTheReachOfHistory(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	startWithAlarm(t, s)
	out, err := binaries.Ctl("status", "--data", s.Dir)
	must(t, err)
	for _, line := range []string{
		`ALARM +manifest_ignored: .*higher version`, `history +since \d{4}-`, `journal +\S+, since \d{4}-`,
		`disk +[1-9]\S+B free`,
	} {
		if !regexp.MustCompile("(?m)^" + line).Match(out) {
			t.Errorf("no line is like %q in:\n%s", line, out)
		}
	}

	c := harness.Connect(s)
	defer c.Close()
	status, err := c.Status(t.Context())
	must(t, err)
	hasAlarm := slices.ContainsFunc(status.Alarms,
		func(alarm client.Alarm) bool { return alarm.Code == "manifest_ignored" })
	if !hasAlarm || status.DiskFreeBytes <= 0 || status.HistorySince.IsZero() || status.JournalSince.IsZero() {
		t.Errorf("the Go client has %+v", status)
	}

	s.Kill()
	must(t, s.Start())
	ctlSays(t, true, "alarms none", "status", "--data", s.Dir)
}

func TestAClusterAdoptsTheManifestThatItIgnoredOnceItsVersionIsHigher(t *testing.T) {
	t.Parallel()
	s := newServer(t, "data")
	startWithAlarm(t, s)
	stored := get[world.Catalog](t, s, "/v1/catalog")
	s.Kill()
	manifest := filepath.Join(t.TempDir(), "world.toml")
	must(t, os.WriteFile(manifest, fmt.Appendf(nil, "name = %q\nversion = %d", stored.Name, stored.Version+1), 0o600))
	must(t, s.Start("--world", manifest))
	ctlSays(t, true, "alarms none", "status", "--data", s.Dir)
	adopted := get[world.Catalog](t, s, "/v1/catalog")
	if adopted.Version != stored.Version+1 || adopted.Source != world.SourceFile {
		t.Errorf("the world has version %d from %q", adopted.Version, adopted.Source)
	}
}

func TestTheConsoleAndTheAlertsAgreeOnWhichAlarmsAreMild(t *testing.T) {
	codesIn := func(file, list string) []string {
		found := regexp.MustCompile(list).FindStringSubmatch(projectFile(t, file))
		if found == nil {
			t.Fatalf("%s has nothing like %s", file, list)
		}
		return regexp.MustCompile(`\w+`).FindAllString(found[1], -1)
	}
	console := codesIn("internal/server/console/page/src/health.ts", `MILD_ALARMS = \[([^]]+)\]`)
	warnings := codesIn("deploy/prometheus/alerts.yml", `worldd_alarm\{code=~"([^"]+)"`)
	notCritical := codesIn("deploy/prometheus/alerts.yml", `worldd_alarm\{code!~"([^"]+)\|diverged"`)
	if !slices.Equal(console, warnings) || !slices.Equal(console, notCritical) {
		t.Errorf("the console has %v, the warning %v, and the critical alert leaves out %v", console, warnings, notCritical)
	}
}
