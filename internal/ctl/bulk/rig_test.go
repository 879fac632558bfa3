package bulk

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

var must = nodetest.Must

const (
	balancesHeader = "account,currency,amount\n"
	itemsHeader    = "account,container,kind,quantity,slot,attrs,id\n"
)

// rig is a real node behind its API.
type rig struct {
	*nodetest.Node
	t      *testing.T
	client *client.Client
	url    string
	// intercept, if set, makes the client's requests.
	intercept func(*http.Request) (*http.Response, error)
}

func newRig(t *testing.T) *rig {
	config := nodetest.Config(simdisk.New())
	config.SegmentBytes = 1 << 20
	config.Starter.Currencies = append(config.Starter.Currencies, world.Asset{Name: "gems", Max: 1<<63 - 1})
	config.Starter.Tables = testTables
	r := &rig{Node: nodetest.Start(t, config), t: t}
	server := httptest.NewServer(api.New(r.Node.Node, "secret", slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	r.url = server.URL
	var err error
	r.client, err = client.New(client.Config{Servers: []string{server.URL}, Token: "secret", HTTP: r, RetryFor: -1})
	must(t, err)
	t.Cleanup(r.client.Close)
	return r
}

var network = &http.Transport{MaxIdleConnsPerHost: Readers}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if r.intercept != nil {
		return r.intercept(req)
	}
	return network.RoundTrip(req)
}

func noProgress(string, int64, int64) {}

// check reads files, which it names a, b and so on, and checks them.
func (r *rig) check(options Options, files ...string) (*Import, error) {
	var catalog world.Catalog
	must(r.t, r.Committed.View(func(s *replay.State) error {
		catalog = s.World.Catalog()
		return nil
	}))
	im, err := NewImport(r.client, catalog, options, noProgress)
	if err != nil {
		return nil, err
	}
	for i, text := range files {
		if err := im.Read(string(rune('a'+i)), []byte(text)); err != nil {
			return im, err
		}
	}
	return im, im.Check(r.t.Context())
}

func (r *rig) mustCheck(options Options, files ...string) *Import {
	r.t.Helper()
	im, err := r.check(options, files...)
	must(r.t, err)
	if im.Report().FaultCount > 0 {
		r.t.Fatal(im.Report().Faults)
	}
	return im
}

// imports fails the test unless that many rows are new, and go in.
func (r *rig) imports(rows int64, options Options, files ...string) Report {
	r.t.Helper()
	im := r.mustCheck(options, files...)
	must(r.t, im.Apply(r.t.Context()))
	report := im.Report()
	skipped := report.Earlier + report.Present
	if report.FaultCount > 0 || report.New != rows || report.Imported != rows || skipped != report.Rows-rows {
		r.t.Fatalf("want %d rows imported, got %+v", rows, report)
	}
	return report
}

// refuses fails the test unless the check finds one fault, which has the text, and changes no account.
func (r *rig) refuses(want string, options Options, files ...string) {
	r.t.Helper()
	before := r.export("all")
	im, err := r.check(options, files...)
	got := fmt.Sprint(err)
	if err == nil {
		got = fmt.Sprint(im.Report().Faults)
	}
	if !strings.Contains(got, want) || err == nil && im.Report().FaultCount != 1 {
		r.t.Errorf("%.200q\n got %s\nwant %s", files, got, want)
	}
	r.holds("all", before)
}

func (r *rig) exportReply(query string) io.Reader {
	req, err := http.NewRequestWithContext(r.t.Context(), "GET", r.url+"/v1/export?"+query, nil)
	must(r.t, err)
	req.Header.Set("Authorization", "Bearer secret")
	reply, err := network.RoundTrip(req)
	must(r.t, err)
	r.t.Cleanup(func() { _ = reply.Body.Close() })
	return reply.Body
}

// export returns a file of a format. The format "table" is of the table "things".
func (r *rig) export(format string) string {
	r.t.Helper()
	var out strings.Builder
	queries := map[string]string{"rows": "table=*", "table": "table=things", "all": "table=*&accounts=true"}
	_, err := Export(r.exportReply(queries[format]), &out, Formats[format], noProgress)
	must(r.t, err)
	return out.String()
}

// holds compares an export with its lines, less any header.
func (r *rig) holds(format, want string) {
	r.t.Helper()
	header := string(Formats[format].header)
	if got, want := strings.TrimPrefix(r.export(format), header), strings.TrimPrefix(want, header); got != want {
		r.t.Fatalf("the %s are\n%.2000s\nwant\n%.2000s", format, got, want)
	}
}
