package tests

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// promQuery is an expression, and the texts that show its labels.
type promQuery struct{ owner, expr, shown string }

func alertQueries(t *testing.T) (queries []promQuery) {
	type rule struct {
		Alert, Expr string
		Annotations map[string]string
	}
	for _, group := range readYAML[struct{ Groups []struct{ Rules []rule } }](t, "deploy/prometheus/alerts.yml").Groups {
		for _, r := range group.Rules {
			queries = append(queries, promQuery{r.Alert, r.Expr, r.Annotations["summary"]})
			citation := regexp.MustCompile(`'([^']+)' in (docs/\w+\.md)`)
			for _, cited := range citation.FindAllStringSubmatch(r.Annotations["next_step"], -1) {
				if !strings.Contains(projectFile(t, cited[2]), "# "+cited[1]+"\n") {
					t.Errorf("%s cites %s, and there is no such section", r.Alert, cited[0])
				}
			}
		}
	}
	return queries
}

func dashboardQueries(t *testing.T) (queries []promQuery) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	must(t, json.Unmarshal([]byte(projectFile(t, "deploy/grafana/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, promQuery{panel.Title, target.Expr, target.LegendFormat})
		}
	}
	return queries
}

var (
	promWord = regexp.MustCompile(`\b[a-zA-Z_]\w*`)
	// promLabels finds lists of labels: in selectors, in groupings and in templates.
	promLabels = regexp.MustCompile(
		`\{([^{}]*[=~][^{}]*)\}|\b(?:by|on|without|ignoring) ?\(([^)]*)\)|\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
	promQuoted = regexp.MustCompile(`"[^"]*"`)
	// promSyntax is what else an expression has beside the names of metrics.
	promSyntax = regexp.MustCompile(`\[[^]]*\]|\w+ *\(|\b(?:and|or|unless|offset|bool)\b`)
)

// names returns the metrics and the labels that a query needs.
func (q promQuery) names() (metrics, labels []string) {
	expr := promQuoted.ReplaceAllString(q.expr, "")
	for _, list := range promLabels.FindAllStringSubmatch(expr+" "+q.shown, -1) {
		labels = append(labels, promWord.FindAllString(strings.Join(list[1:], ""), -1)...)
	}
	return promWord.FindAllString(promSyntax.ReplaceAllString(promLabels.ReplaceAllString(expr, " "), " "), -1), labels
}

// scrapeLabels returns the labels of each series that a server reports, with what Prometheus adds.
func scrapeLabels(t *testing.T, s *harness.Server) map[string]string {
	resp, err := http.Get(s.URL() + "/metrics")
	must(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	series := map[string]string{"up": " job instance "}
	for _, sample := range regexp.MustCompile(`(?m)^(\w+)(\{.*\})? `).FindAllStringSubmatch(string(text), -1) {
		labels := promWord.FindAllString(promQuoted.ReplaceAllString(sample[2], ""), -1)
		series[sample[1]] = series["up"] + strings.Join(labels, " ") + " "
	}
	return series
}

func TestAlertsAndTheDashboardUseOnlyWhatAServerReports(t *testing.T) {
	t.Parallel()
	game, err := arena()
	must(t, err)
	// The sink has its metrics while Postgres is down too.
	s := own(t, game.NewServer(t.TempDir()+"/data", "--archive", t.TempDir(),
		"--postgres", "postgres://worldd@"+harness.FreeAddress()+"/worldd"))
	startWithAlarm(t, s)
	c := harness.Connect(s)
	defer c.Close()
	// Some series begin only when there is something to count.
	p := logIn(t, c, client.TicketRequest{Account: "alice"}, player.Config{})
	must(t, p.Call(t.Context(), "earn", nil, nil))
	if err := p.Call(t.Context(), "panic", nil, nil); !errors.Is(err, client.ErrGameFailed) {
		t.Fatal(err)
	}
	must(t, p.Close())
	must(t, harness.Await("the disconnect", func() bool { return scrapeLabels(t, s)["worldd_disconnects_total"] != "" }))

	series := scrapeLabels(t, s)
	alerts := alertQueries(t)
	panels := dashboardQueries(t)
	if len(alerts) == 0 || len(panels) == 0 {
		t.Fatalf("%d alerts and %d panels were read", len(alerts), len(panels))
	}
	for _, q := range append(alerts, panels...) {
		metrics, labels := q.names()
		known := ""
		for _, name := range metrics {
			known += series[name]
			if series[name] == "" {
				t.Errorf("%s: the server has no metric %s", q.owner, name)
			}
		}
		for _, label := range append(labels, "job") { // so that a query without a metric fails
			if !strings.Contains(known, " "+label+" ") {
				t.Errorf("%s: none of %v has the label %s", q.owner, metrics, label)
			}
		}
	}
}
