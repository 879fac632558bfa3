package tests

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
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

// The server ignores a variable that it does not know, so a wrong name would go unnoticed.
func TestDeploymentFilesSetOnlyTheServersFlags(t *testing.T) {
	t.Parallel()
	help, err := binaries.Command("worldd", "serve", "--help").Output()
	must(t, err)
	for _, path := range []string{
		"Dockerfile", "deploy/compose.yaml", "deploy/systemd/worldd.service", "deploy/systemd/worldd.env",
		"deploy/agones/fleet.yaml",
	} {
		settings := regexp.MustCompile(`WORLDD_(\w+)`).FindAllStringSubmatch(projectFile(t, path), -1)
		if len(settings) == 0 {
			t.Errorf("%s sets nothing", path)
		}
		for _, setting := range settings {
			flag := "  --" + strings.ToLower(strings.ReplaceAll(setting[1], "_", "-")) + " "
			if !strings.Contains(string(help), flag) {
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

// This test needs no Docker: each node is a process with its container's environment, in which only addresses and
// paths are changed.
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
	defaults := regexp.MustCompile(`\$\{\w+:-([^}]*)\}`)
	secrets := makeSecrets(t)
	c := newCluster(t, binaries, "a", "b", "c")
	metrics := map[string]string{}
	for _, n := range c.Nodes {
		metrics[n.Name] = harness.FreeAddress()
		service := compose.Services[n.Name]
		here := []string{"0.0.0.0:7702", n.Listen, "0.0.0.0:7703", metrics[n.Name], "postgres:5432", db.Address}
		for _, peer := range c.Nodes {
			here = append(here, "="+peer.Name+":7702", "="+peer.Listen)
		}
		for _, name := range service.Secrets {
			here = append(here, "/run/secrets/"+name, filepath.Join(secrets, name))
		}
		for _, port := range service.Ports {
			port = defaults.ReplaceAllString(port, "$1")
			published := port[:strings.LastIndex(port, ":")]
			here = append(here, published, n.Address)
			isScraped := strings.Contains(projectFile(t, "deploy/prometheus/prometheus.yml"), published)
			if isScraped != strings.HasSuffix(port, ":7703") {
				t.Errorf("Prometheus must scrape the metrics' port, and no other: %s", port)
			}
		}
		n.Flags = nil
		for name, value := range service.Environment {
			n.Env = append(n.Env, name+"="+strings.NewReplacer(here...).Replace(defaults.ReplaceAllString(value, "$1")))
		}
		if !slices.Contains(n.Env, "WORLDD_ADVERTISE="+n.Address) ||
			!slices.Contains(n.Env, "WORLDD_ADVERTISE_WEBSOCKET=ws://"+n.Address+"/connect") {
			t.Fatalf("%s advertises what it does not publish: %v", n.Name, n.Env)
		}
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	logIn(t, service, client.TicketRequest{Account: "alice"}, player.Config{})
	must(t, harness.Await("the sink", func() bool {
		rows, _ := db.Run("", "psql", strings.Replace(db.URL(), "/postgres?", "/worldd?", 1), "-Atc",
			"SELECT account FROM worldd.accounts WHERE NOT system")
		return rows == "alice"
	}))
	c.ctl(c.Nodes[0], "ready", "ready")
	for _, n := range c.Nodes {
		expectMetrics(t, "http://"+metrics[n.Name], "", http.StatusOK)
		expectMetrics(t, n.URL(), "", http.StatusUnauthorized)
	}
}

// Agones hands out the host ports 7000 to 8000 itself, GKE Autopilot refuses fixed ones, and any eviction but Always
// can block a drain.
func TestTheAgonesFleetCanBeDrainedAndNeedsNoHostPort(t *testing.T) {
	type port struct {
		Name, Protocol string
		HostPort       int    `yaml:"hostPort"`
		TargetPort     string `yaml:"targetPort"`
	}
	type pod struct {
		Spec struct{ Containers []struct{ Ports []port } }
	}
	type gameServer struct {
		Ports    []port
		Eviction struct{ Safe string }
		Template pod
	}
	server := readYAML[struct {
		Spec struct{ Template struct{ Spec gameServer } }
	}](t, "deploy/agones/fleet.yaml").Spec.Template.Spec
	if server.Eviction.Safe != "Always" || len(server.Ports) > 0 {
		t.Errorf("the GameServer has the eviction %q and the ports %v", server.Eviction.Safe, server.Ports)
	}
	public := ""
	for document := range strings.SplitSeq(projectFile(t, "deploy/agones/world.yaml"), "\n---\n") {
		var service struct {
			Spec struct {
				Type  string
				Ports []port
			}
		}
		must(t, yaml.Unmarshal([]byte(document), &service))
		for _, p := range service.Spec.Ports {
			if !slices.Contains(server.Template.Spec.Containers[0].Ports, port{Name: p.TargetPort, Protocol: p.Protocol}) {
				t.Errorf("the pod has no port for %+v, or binds it on the host", p)
			}
			if service.Spec.Type == "LoadBalancer" {
				public += p.TargetPort
			}
		}
	}
	if public != "players" {
		t.Errorf("the public ports are %q", public)
	}
}
