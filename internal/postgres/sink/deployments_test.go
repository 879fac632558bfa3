package sink_test

import (
	"testing"

	"github.com/worlddb/worldd/internal/postgres/sink"
)

func TestDeploymentsReachSQLByTheJournalAndByALoad(t *testing.T) {
	t.Parallel()
	const deploymentsSQL = "SELECT number, seq, actor, source, version, length(digest) FROM worldd.deployments ORDER BY 1"
	want := []string{"1|1|worldd|binary|0|32", "2|2|admin|api|5|32"}
	r := newRig(t)
	r.start(false)
	next := r.config.Starter
	next.Version = 5
	must(t, r.Deployments.Apply(next))
	r.start(true)
	r.AwaitSQL()
	r.Expect(deploymentsSQL, want...)
	times := r.SQL("SELECT at FROM worldd.deployments ORDER BY number")

	for _, options := range []sink.RebuildOptions{{}, {DiscardHistory: true}} {
		r.SQL("UPDATE worldd.deployments SET actor = 'wrong'")
		must(t, r.RebuildSink(t.Context(), options))
		r.check(r.History().Oldest().Seq)
		r.Expect(deploymentsSQL, want...)
		if again := r.SQL("SELECT at FROM worldd.deployments ORDER BY number"); again != times {
			t.Errorf("the times were %s, and are %s", times, again)
		}
	}
}
