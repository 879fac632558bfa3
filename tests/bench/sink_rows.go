package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

var rowQueries = []query{
	{"One row, by key", "SELECT * FROM worldd_tables.scores WHERE key = '" + playerKey(123) + "'"},
	{
		"One row's history",
		"SELECT * FROM worldd.row_history WHERE table_name = 'scores' AND key = '" + playerKey(123) + "' ORDER BY seq",
	},
	{"The top ten, with no index", "SELECT * FROM worldd_tables.scores ORDER BY points DESC LIMIT 10"},
}

// rowSink is a server with a table of scores, and the database of its sink.
type rowSink struct {
	*bench
	server *harness.Server
	client *client.Client
	db     *pgtest.Server
}

func putScore(player int) client.Tx {
	value := score{Season: season, Player: playerKey(player), Points: rand.Int64N(maxPoints)}
	return client.Tx{Ops: []client.Op{client.PutRow{Table: "scores", Key: value.Player, Value: value}}}
}

func addToScore(player int) client.Tx {
	op := client.UpdateRow{Table: "scores", Key: playerKey(player), Add: map[string]int64{"points": 50}}
	return client.Tx{Ops: []client.Op{op}}
}

// sinkRows measures how fast the sink catches up with new and with changed rows, and how far it lags behind a steady
// load of changes. Each transaction writes one row.
func (b *bench) sinkRows() error {
	db, err := b.startPostgres(sinkSettings...)
	if err != nil {
		return err
	}
	defer db.Close()
	dir := b.newDir()
	if err := os.WriteFile(dir+".toml", []byte(leaderboardManifest), 0o600); err != nil {
		return err
	}
	server := b.binaries.NewServer(dir, "--world", dir+".toml")
	defer os.RemoveAll(dir)
	defer server.Kill()
	s := rowSink{bench: b, server: server, client: harness.Connect(server), db: db}
	defer s.client.Close()
	if err := s.restartWithSink(); err != nil {
		return err
	}

	header("Catching up", "Rows", "tx/s")
	if err := s.catchUp("New rows", putScore); err != nil {
		return err
	}
	if err := s.catchUp("Changed rows", addToScore); err != nil {
		return err
	}
	if err := s.paceChanges(); err != nil {
		return err
	}
	count, err := db.Query("SELECT count(*) FROM worldd_tables.scores")
	if err != nil || count != strconv.Itoa(b.tableRows) {
		return cmp.Or(err, fmt.Errorf("SQL has %s rows of %d", count, b.tableRows))
	}
	fmt.Println()
	header("Query", "Time")
	return b.timeQueries(db, rowQueries)
}

// restartWithSink starts the server with its sink, and waits until that has caught up.
func (s rowSink) restartWithSink() error {
	s.server.Kill()
	if err := s.server.Start("--postgres", s.db.URL()); err != nil {
		return err
	}
	return s.awaitSink(s.client, s.db)
}

// catchUp writes each row once, in a random order and with the sink off, and then times the sink.
func (s rowSink) catchUp(name string, write func(player int) client.Tx) error {
	s.server.Kill()
	if err := s.server.Start(); err != nil {
		return err
	}
	for players := range slices.Chunk(rand.Perm(s.tableRows), batchSize) {
		var txs []client.Tx
		for _, player := range players {
			txs = append(txs, write(player))
		}
		if err := firstError(s.client.DoBatch(s.ctx, txs)); err != nil {
			return err
		}
	}

	began := time.Now()
	if err := s.restartWithSink(); err != nil {
		return err
	}
	row(name, s.tableRows, fmt.Sprintf("%.0f", float64(s.tableRows)/time.Since(began).Seconds()))
	return nil
}

func (s rowSink) paceChanges() error {
	changes := traffic{
		next:    func(rng *rand.Rand) client.Tx { return addToScore(rng.IntN(s.tableRows)) },
		lastSeq: "SELECT max(seq) FROM worldd.row_history",
	}
	cells, err := s.paceAt(changes, sinkRate, s.client, s.db)
	if err != nil {
		return err
	}
	fmt.Println()
	header("Rows", "tx/s", "Lag p50", "Lag p99", "Most lag", "Call p50", "Call p99")
	row(append([]any{s.tableRows}, cells...)...)
	return s.awaitSink(s.client, s.db)
}
