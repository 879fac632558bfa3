package sink_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

var must = nodetest.Must

// rig is a node, a real PostgreSQL, and a proxy between them.
type rig struct {
	*nodetest.Node
	pgtest.DB
	t      *testing.T
	proxy  *pgtest.Proxy
	disk   *simdisk.Disk
	config node.Config
	rng    *rand.Rand
	keys   int
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, DB: pgtest.Start(t), disk: simdisk.New(), rng: rand.New(rand.NewPCG(1, 1))}
	r.proxy, r.config = r.NewProxy(), nodetest.Config(r.disk)
	r.config.Archive = nodetest.Archive
	r.config.Starter.Tables = []schema.Table{scores}
	r.config.ArchiveInterval = time.Hour
	return r
}

// MustCheckpoint first writes the archive, so that retention waits only for the sink.
func (r *rig) MustCheckpoint() {
	r.t.Helper()
	_ = r.Archiver.Sync() // this fails for a copy of a data directory, which may not use the original's archive
	r.Node.MustCheckpoint()
	// History files that were pruned would otherwise be back after the next power loss.
	for _, dir := range []string{replay.HistoryDir, filepath.Join(disk.TwinDir, replay.HistoryDir)} {
		_ = r.disk.SyncDir(filepath.Join(r.config.Dir, dir)) // it may not exist yet
	}
}

// forget makes each checkpoint prune all the history that it may, from the next start on.
func (r *rig) forget() {
	r.config.Checkpoints.Keep = 1
	r.config.History = journal.Retention{Bytes: 1}
}

// start cuts the power of any running node, and starts a new node on what is left of its disk.
func (r *rig) start(postgres bool) {
	if r.Node != nil {
		r.disk = r.disk.Crash(r.rng)
		must(r.t, r.Close())
	}
	if r.config.Postgres != nil {
		r.config.Postgres.Close()
	}
	r.config.FS = r.disk
	r.config.Postgres = nil
	if postgres {
		r.config.Postgres = nodetest.Connect(r.t, r.proxy.URL())
	}
	r.Node = nodetest.Start(r.t, r.config)
}

func (r *rig) key() string {
	r.keys++
	return fmt.Sprint("k", r.keys)
}

func (r *rig) do(ops string, args ...any) {
	r.t.Helper()
	r.Do(r.key(), ops, args...)
}

func oneOf[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

// play makes random transactions, of which some are refused.
func (r *rig) play(n int) {
	rng := r.rng
	account := func() string { return fmt.Sprint("p", r.keys/150+rng.IntN(4)) }
	holder := func() string { return account() + oneOf(rng, "", "", "/bag") }
	for range n {
		id := account()
		item := 0
		onto := 0
		owner := "p0"
		target := "p0"
		if a := r.Account(id); strings.Contains(a, `"items":[{`) {
			_, _ = fmt.Sscanf(a[strings.Index(a, `"items":[{`):], `"items":[{"id":"%d"`, &item)
			_, _ = fmt.Sscanf(a[strings.LastIndex(a, `{"id":`):], `{"id":"%d"`, &onto)
			owner = id
			target = id + oneOf(rng, "", "/bag")
		}
		ops := oneOf(
			rng,
			fmt.Sprintf(`{"op":"create_account","account":%q},{"op":"create_container","holder":"%[1]s/bag"}`, id),
			fmt.Sprintf(`{"op":"mint","to":%q,"currency":"gold","amount":%d}`, holder(), 1+rng.IntN(100)),
			fmt.Sprintf(`{"op":"burn","from":%q,"currency":"gold","amount":%d,"up_to":true}`, holder(), 1+rng.IntN(60)),
			fmt.Sprintf(
				`{"op":"transfer","from":%q,"to":"%s/bag","currency":"gold","amount":%d,"up_to":true}`,
				account(),
				account(),
				1+rng.IntN(60),
			),
			fmt.Sprintf(
				`{"op":"create_item","to":%q,"kind":"potion","quantity":%d%s}`,
				holder(),
				1+rng.IntN(30),
				oneOf(rng, "", `,"attrs":{"a":1}`),
			),
			fmt.Sprintf(
				`{"op":"create_item","to":%q,"kind":"sword"},{"op":"move_item","from":%[1]q,"to":%q,"item":"$0","slot":"s%d"}`,
				holder(),
				holder(),
				rng.IntN(9),
			),
			fmt.Sprintf(
				`{"op":"move_item","from":%q,"to":%q,"kind":"potion","quantity":%d}`,
				holder(),
				holder(),
				1+rng.IntN(25),
			),
			fmt.Sprintf(`{"op":"move_item","from":%q,"to":%q,"kind":"potion","onto":%d}`, holder(), target, max(onto, 1)),
			fmt.Sprintf(`{"op":"destroy_item","from":%q,"kind":"potion","quantity":%d}`, holder(), 1+rng.IntN(25)),
			fmt.Sprintf(
				`{"op":"update_item","from":%q,"item":%d,"attrs":{"a":%s}}`,
				owner,
				max(item, 1),
				oneOf(rng, "null", "1", "2.50"),
			),
			fmt.Sprintf(
				`{"op":"put_doc","account":%q,"name":"d%d","value":%s}`,
				id,
				rng.IntN(2),
				oneOf(rng, "null", "7", `{"a":[1]}`),
			),
			fmt.Sprintf(`{"op":"delete_doc","account":%q,"name":"d%d"}`, id, rng.IntN(2)),
			fmt.Sprintf(`{"op":"claim_name","account":%q,"name":"N%d"}`, id, rng.IntN(9)),
			fmt.Sprintf(`{"op":%q,"account":%q}`, oneOf(rng, "freeze", "unfreeze", "unfreeze"), id),
			fmt.Sprintf(`{"op":"delete_account","account":"p%d"}`, r.keys/150-2),
			"",
		)
		if ops != "" && rng.IntN(4) == 0 {
			must(r.t, r.Try(r.key(), "%s", r.randomRowOp(id)).Err)
		}
		if ops != "" && rng.IntN(4) == 0 {
			must(r.t, r.Try(r.key(), "%s", r.randomHoldOp(id, holder())).Err)
		}
		if ops != "" {
			must(r.t, r.Try(r.key(), "%s", ops).Err)
		} else if _, err := r.Hibernator.Hibernate(r.t.Context(), []string{id}); err != nil {
			r.t.Fatal(err)
		}
	}
}

// check waits for the sink, and compares SQL with the node. The history tables must have each event after a seq once.
func (r *rig) check(after uint64) {
	r.t.Helper()
	r.AwaitSQL()
	r.ExpectState(r.Accounts())
	frozen, err := r.Committed.Freeze()
	must(r.t, err)
	defer frozen.Close()
	r.ExpectTables(frozen.World)
	r.ExpectHolds(r.holds())
	sleepers, _ := r.Committed.SleeperCount()
	r.Expect("SELECT count(*) FROM worldd.accounts WHERE hibernated", fmt.Sprint(sleepers))
	history := r.History()
	reader, err := history.After(after)
	must(r.t, err)
	defer reader.Close()
	var want []string
	for tx, err := reader.Next(history.End.Index); err == nil; tx, err = reader.Next(history.End.Index) {
		seq := tx.Seq - tx.SeqCount()
		must(r.t, tx.EachChange(func(c *world.Change) error {
			seq++
			if c.Amount+c.Quantity > 0 {
				want = append(want, fmt.Sprintf("%d|%d|%s|%d", seq, tx.Seq, tx.Key, c.Amount+c.Quantity))
			} else if c.Op == "put_row" || c.Op == "delete_row" {
				want = append(want, fmt.Sprintf("%d|%d|%s|%d", seq, tx.Seq, tx.Key, c.Version))
			}
			return nil
		}))
	}
	r.Expect(fmt.Sprintf(`SELECT seq, tx_seq, coalesce(tx_key, ''), amount
		FROM (SELECT seq, tx_seq, tx_key, amount FROM worldd.ledger
		UNION ALL SELECT seq, tx_seq, tx_key, quantity FROM worldd.item_history
		UNION ALL SELECT seq, tx_seq, tx_key, coalesce(version, 0) FROM worldd.row_history) AS event
		WHERE seq > %d ORDER BY seq`, after), want...)
}

// holds returns the node's live holds.
func (r *rig) holds() (holds []world.LiveHold) {
	must(r.t, r.Committed.View(func(state *replay.State) error {
		state.World.EachHold("", func(hold world.LiveHold) bool {
			holds = append(holds, hold)
			return true
		})
		return nil
	}))
	return holds
}

var discard = slog.New(slog.DiscardHandler)

func (r *rig) AwaitSleepersInVault() {
	r.t.Helper()
	all, _ := r.Committed.SleeperCount()
	r.AwaitSleepers(all, all)
}
