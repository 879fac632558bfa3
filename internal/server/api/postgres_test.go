package api

import (
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

func TestRoutesWithPostgres(t *testing.T) {
	db := pgtest.Start(t)
	var files disk.FS
	r := newRig(t, func(c *node.Config) {
		nodetest.WithVault(t, c, db.URL())
		files = c.FS
	})
	r.expect("POST /v1/tx", tx("set-up", setUp), 200)
	r.expect("POST /v1/tx", purchase, 200)
	r.node.AwaitSQL()
	r.expect("POST /v1/hibernate", `{"accounts":["alice"]}`, 200)
	r.node.AwaitSleepers(1, 1)
	r.expect("POST /v1/sink/rebuild", `{"take_over":false}`, 200, `{"seq":"12"}`)
	r.expect("POST /v1/sink/rebuild", `{"takeover":true}`, 400, "unknown field")
	r.node.AwaitSQL()
	r.expect("GET /v1/status", "", 200,
		`"sink":{"state":"running","seq":"12","lag_events":"0","lag_seconds":0.000,"gaps":[]}`, `"in_postgres":"1"`)
	r.expect("GET /metrics", "", 200, "worldd_sink_lag_seconds 0", "worldd_sink_up 1",
		`worldd_hibernated_accounts{store="postgres"} 1`)
	r.expect("GET /v1/items/1", "", 200, `"holder":"alice/bag"`)

	pay := tx("pay", `{"op":"mint","to":"alice","currency":"gold","amount":1}`)
	// The table is away while both copies are lost, or the background check could repair one from the other.
	db.SQL("ALTER TABLE worldd_vault.blobs RENAME TO away")
	nodetest.Must(t, files.Rename(nodetest.Archive, "/unmounted"))
	db.SQL("UPDATE worldd_vault.away SET blob = blob || '\\x00'::bytea; ALTER TABLE worldd_vault.away RENAME TO blobs")
	r.expect("GET /v1/accounts/alice", "", 503, `"vault_damaged"`, "has been altered")
	r.expect("POST /v1/tx", pay, 503, `"vault_damaged"`)

	db.Crash()
	r.expect("GET /v1/accounts/alice", "", 503, `"unavailable"`, "alice is hibernated in Postgres")
	r.expect("POST /v1/batch", `{"txs":[`+pay+`,`+tx("other", mint)+`]}`, 200, `"status":503},{"seq":"13"`)
	r.expect("POST /v1/tx", purchase, 200, `"replayed":true`)
	r.expect("GET /v1/names/ALÏCE", "", 200, "alice")
	r.expect("GET /v1/accounts", "", 200, `["alice","shop"]`)
	r.expect("POST /v1/sink/rebuild", "", 503, "cannot rebuild")
	r.expect("GET /readyz", "", 200)
	r.node.AwaitSink(func(s sink.Status) bool { return s.State == sink.StateFailing })
	r.expect("GET /v1/status", "", 200, `"state":"failing","error":"`, `"lag_events":"1"`)
}
