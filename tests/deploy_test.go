package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/harness"
	"github.com/worlddb/worldd/internal/pgtest"
	"go.yaml.in/yaml/v4"
)

func projectFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", path))
	must(t, err)
	return string(text)
}

func readYAML[T any](t *testing.T, path string) (v T) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(projectFile(t, path)), &v))
	return v
}

// The server ignores a variable that it does not know, so a wrong name would go unseen.
func TestDeploymentFilesSetOnlyTheServersFlags(t *testing.T) {
	t.Parallel()
	help, err := binaries.Command("worldd", "serve", "--help").Output()
	must(t, err)
	for _, path := range []string{"Dockerfile", "deploy/compose.yaml", "deploy/systemd/worldd.service", "deploy/systemd/worldd.env", "deploy/agones/fleet.yaml"} {
		settings := regexp.MustCompile(`WORLDD_(\w+)`).FindAllStringSubmatch(projectFile(t, path), -1)
		if len(settings) == 0 {
			t.Errorf("%s sets nothing", path)
		}
		for _, setting := range settings {
			if flag := "  --" + strings.ToLower(strings.ReplaceAll(setting[1], "_", "-")) + " "; !strings.Contains(string(help), flag) {
				t.Errorf("%s sets %s, which is no flag's", path, setting[0])
			}
		}
	}
	version := regexp.MustCompile(`(?m)^go (.*)$`).FindStringSubmatch(projectFile(t, "go.mod"))[1]
	mentions(t, projectFile(t, "Dockerfile"), "FROM golang:"+version+" ")
}

// makeSecrets runs the script in a directory of its own, for a database that has its password already.
func makeSecrets(t *testing.T) (dir string) {
	script := filepath.Join(t.TempDir(), "make-secrets")
	dir = filepath.Join(filepath.Dir(script), "secrets")
	must(t, os.WriteFile(script, []byte(projectFile(t, "deploy/make-secrets")), 0o600))
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "postgres.password"), []byte(pgtest.Password), 0o600))
	if out, err := exec.Command("sh", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

// It needs no Docker: each node is a process with its container's environment, in which only addresses and paths are changed.
func TestTheComposeFilesSettingsMakeAClusterWithSQL(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	db.SQL("CREATE DATABASE worldd")
	compose := readYAML[struct {
		Services map[string]struct {
			Environment    map[string]string
			Ports, Secrets []string
		}
	}](t, "deploy/compose.yaml")
	defaults, secrets := regexp.MustCompile(`\$\{\w+:-([^}]*)\}`), makeSecrets(t)
	c := newCluster(t, binaries, "a", "b", "c")
	for _, n := range c.Nodes {
		service := compose.Services[n.Name]
		here := []string{"0.0.0.0:7702", n.Listen, "postgres:5432", db.Address}
		for _, peer := range c.Nodes {
			here = append(here, "="+peer.Name+":7702", "="+peer.Listen)
		}
		for _, name := range service.Secrets {
			here = append(here, "/run/secrets/"+name, filepath.Join(secrets, name))
		}
		for _, port := range service.Ports {
			port = defaults.ReplaceAllString(port, "$1")
			here = append(here, port[:strings.LastIndex(port, ":")], n.Address)
		}
		n.Flags = nil
		for name, value := range service.Environment {
			n.Env = append(n.Env, name+"="+strings.NewReplacer(here...).Replace(defaults.ReplaceAllString(value, "$1")))
		}
		if !slices.Contains(n.Env, "WORLDD_ADVERTISE="+n.Address) || !slices.Contains(n.Env, "WORLDD_ADVERTISE_WEBSOCKET=ws://"+n.Address+"/connect") {
			t.Fatalf("%s advertises what it does not publish: %v", n.Name, n.Env)
		}
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	logIn(t, service, client.TicketRequest{Account: "alice"}, player.Config{})
	must(t, harness.Await("the sink", func() bool {
		rows, _ := db.Run("", "psql", strings.Replace(db.URL(), "/postgres?", "/worldd?", 1), "-Atc", "SELECT account FROM worldd.accounts WHERE NOT system")
		return rows == "alice"
	}))
	c.ctl(c.Nodes[0], "ready", "ready")
}
