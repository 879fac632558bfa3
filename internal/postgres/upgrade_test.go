package postgres_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

func startWithRelease1(t *testing.T) pgtest.DB {
	server := pgtest.Start(t)
	dump, err := os.ReadFile("../../tests/testdata/releases/1/dump.sql")
	must(t, err)
	_, err = server.Run(string(dump), "psql", "-q", "-v", "ON_ERROR_STOP=1")
	must(t, err)
	return server
}

func TestRelease1sDatabaseKeepsItsRowsAndWhatAnalystsBuiltOnIt(t *testing.T) {
	t.Parallel()
	server := startWithRelease1(t)
	server.SQL(`UPDATE worldd.ledger SET meta = jsonb_build_object('tx', tx_seq) WHERE tx_seq % 2 = 0;
		UPDATE worldd.item_history SET meta = jsonb_build_object('tx', tx_seq) WHERE tx_seq % 2 = 0;
		CREATE ROLE analyst;
		GRANT USAGE ON SCHEMA worldd TO analyst;
		GRANT SELECT ON ALL TABLES IN SCHEMA worldd TO analyst;
		CREATE VIEW public.receipts AS SELECT seq, meta ->> 'tx' AS tx FROM worldd.ledger WHERE meta IS NOT NULL;
		GRANT SELECT ON public.receipts TO analyst;
		CREATE MATERIALIZED VIEW public.totals AS SELECT currency, sum(amount) FROM worldd.ledger GROUP BY currency;
		CREATE INDEX by_reason ON worldd.ledger (reason)`)
	const asAnalyst = `SET ROLE analyst;
		SELECT t::text FROM worldd.ledger t UNION ALL SELECT t::text FROM worldd.item_history t
		UNION ALL SELECT t::text FROM public.receipts t UNION ALL SELECT t::text FROM worldd.provenance(1) t
		UNION ALL SELECT t::text FROM worldd.reconciliation t ORDER BY 1`
	before := server.SQL(asAnalyst)
	server.Expect("SELECT count(*) > 0 FROM public.receipts", "t")

	must(t, nodetest.Connect(t, server.URL()).Migrate(t.Context()))
	server.Expect(asAnalyst, before)
	server.Expect(
		"REFRESH MATERIALIZED VIEW public.totals; SELECT tablename FROM pg_indexes WHERE indexname = 'by_reason'",
		"ledger_rows",
	)
}

func TestADumpFromBeforeAnUpgradeIsRestoredAsTheDocsSay(t *testing.T) {
	t.Parallel()
	server := startWithRelease1(t)
	dump := server.Dump()
	const ledger = "SELECT t::text FROM worldd.ledger t ORDER BY seq"
	before := server.SQL(ledger)
	db := nodetest.Connect(t, server.URL())
	must(t, db.Migrate(t.Context()))

	server.Restore("DROP SCHEMA IF EXISTS worldd, worldd_tables, worldd_vault CASCADE;\n" + dump)
	must(t, db.Migrate(t.Context()))
	server.Expect(ledger, before)
}

func TestAMigrationNamesWhatIsInItsWay(t *testing.T) {
	t.Parallel()
	server := startWithRelease1(t)
	const view = "CREATE MATERIALIZED VIEW public.skus AS SELECT meta -> 'sku' AS sku FROM worldd.ledger"
	server.SQL(view)
	db := nodetest.Connect(t, server.URL())
	err := db.Migrate(t.Context())
	if !strings.Contains(fmt.Sprint(err), "materialized view public.skus") || !strings.Contains(err.Error(), "drop that") {
		t.Fatal(err)
	}
	server.Expect("SELECT version, dirty FROM worldd.schema_migrations", "3|f")
	server.SQL("DROP MATERIALIZED VIEW public.skus")
	must(t, db.Migrate(t.Context()))
	server.SQL(view)
}

// An operator's index on the meta column would otherwise be dropped silently along with the column.
func TestAnIndexOnMetaStopsTheMigrationByName(t *testing.T) {
	t.Parallel()
	server := startWithRelease1(t)
	server.SQL("CREATE INDEX by_sku ON worldd.ledger ((meta ->> 'sku'))")
	db := nodetest.Connect(t, server.URL())
	err := db.Migrate(t.Context())
	if !strings.Contains(fmt.Sprint(err), "by_sku") || !strings.Contains(err.Error(), "worldd.tx_meta") {
		t.Fatal(err)
	}
	server.SQL("DROP INDEX worldd.by_sku")
	must(t, db.Migrate(t.Context()))
	server.SQL("CREATE INDEX by_sku ON worldd.tx_meta ((meta ->> 'sku'))")
}

func TestManyMigrateAtOnceThroughPgBouncerAndLeaveNoLock(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	pooled := server.StartPooler()
	var migrations sync.WaitGroup
	for _, url := range []string{pooled, pooled, pooled, server.URL()} {
		db := nodetest.Connect(t, url)
		migrations.Go(func() {
			if err := db.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	migrations.Wait()
	server.Expect("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'", "0")
}
