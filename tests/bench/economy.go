package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// shapes lists the workloads of the economy benchmark.
var shapes = []struct {
	name string
	workload
}{
	{"1 caller", workload{callers: 1, batch: 1}},
	{"64 callers", workload{callers: 64, batch: 1}},
	{"batched", workload{callers: 4, batch: batchSize}},
}

// economy measures durable transfers per second, in worldd and in its peers.
func (b *bench) economy() error {
	if b.against != "" {
		return b.compareReleases()
	}
	contenders := []func(workload) (measure, error){b.runSingle}
	if b.peerDuration > 0 {
		contenders = append(contenders, b.runPostgres, b.runRedis)
	}

	header("Shape", "worldd tx/s", "p50", "p99", "Load generator", "PostgreSQL tx/s", "Redis tx/s")
	for _, shape := range shapes {
		for _, spread := range []string{"uniform", "hot"} {
			name := shape.name + ", " + spread
			w := shape.workload
			w.hot = spread == "hot"
			if !b.wants(name) {
				continue
			}
			medians, err := b.inTurn(name, w, contenders...)
			if err != nil {
				return err
			}
			cells := medians[0].cells(name)
			for _, peer := range medians[1:] {
				cells = append(cells, fmt.Sprintf("%.0f (worldd is %.2fx)", peer.rate, medians[0].rate/peer.rate))
			}
			row(cells...)
		}
	}
	return nil
}

// cells returns the first cells of a table row for the result.
func (m measure) cells(name string) []any {
	return []any{name, fmt.Sprintf("%.0f", m.rate), millis(m.p50), millis(m.p99), fmt.Sprintf("%.2f cores", m.loadCPU)}
}

// inTurn alternates the contenders, since a machine's speed drifts, and returns each contender's median run.
func (b *bench) inTurn(name string, w workload, contenders ...func(workload) (measure, error)) ([]measure, error) {
	runs := make([][]measure, len(contenders))
	for range b.runs {
		var rates []string
		for i, contender := range contenders {
			m, err := contender(w)
			err = cmp.Or(b.ctx.Err(), err)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], m)
			rates = append(rates, fmt.Sprintf("%.0f", m.rate))
		}
		note("%s: %s tx/s", name, strings.Join(rates, ", "))
	}

	var medians []measure
	for _, results := range runs {
		slices.SortFunc(results, func(a, b measure) int { return cmp.Compare(a.rate, b.rate) })
		medians = append(medians, results[len(results)/2])
	}
	return medians, nil
}

// runSingle runs a workload on a new single node, and audits the node.
func (b *bench) runSingle(w workload) (measure, error) {
	s := b.binaries.NewServer(b.newDir())
	defer os.RemoveAll(s.Dir)
	defer s.Kill()
	if err := s.Start(); err != nil {
		return measure{}, err
	}
	m, after, err := b.runWorldd(w, s)
	if err != nil {
		return m, err
	}
	return m, b.audit(s, after)
}

// runWorldd runs a workload on a new world, and returns the final status too. It checks that each answered transfer
// took one seq and made no money.
func (b *bench) runWorldd(w workload, servers ...*harness.Server) (m measure, after client.Status, err error) {
	c := harness.Connect(servers...)
	defer c.Close()
	if err := populate(b.ctx, c, 0); err != nil {
		return m, after, err
	}
	before, err := c.Status(b.ctx)
	if err != nil {
		return m, after, err
	}

	deadline := time.Now().Add(b.duration)
	awaitProfiles := b.profile(servers[0], b.duration)
	defer awaitProfiles()
	m, err = w.drive(b.ctx, c, func(int) bool { return time.Now().Before(deadline) })
	if err != nil {
		return m, after, err
	}
	after, err = c.Status(b.ctx)
	if err != nil {
		return m, after, err
	}
	if after.Seq-before.Seq != uint64(m.count) || after.Supply["gems"] != accounts*startGems {
		err = fmt.Errorf("%d transfers were acknowledged, and the world went from %+v to %+v", m.count, before, after)
	}
	return m, after, err
}

// audit kills a server, and checks that recovery from its disk gives the hash that it last reported.
func (b *bench) audit(s *harness.Server, want client.Status) error {
	s.Kill()
	out, err := b.binaries.Ctl("recover", "--from", "checkpoint", "--dry-run", "--json", "--data", s.Dir)
	if err != nil {
		return err
	}
	var got struct{ Hash string }
	if json.Unmarshal(out, &got) != nil || got.Hash != want.Hash {
		return fmt.Errorf("the server had the hash %s, and recovery says %s", want.Hash, out)
	}
	return nil
}
