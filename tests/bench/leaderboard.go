package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/world"
)

const (
	leaderboardCallers  = 64
	leaderboardManifest = `name = "board"
[tables.scores]
fields = {season = "text", player = "text", points = "int"}
indexes = {top = ["season", "-points"]}
unique = {entry = ["season", "player"]}
`
	redisFillBoard = `for i = 0, ARGV[1] - 1 do
  redis.call('ZADD', 'scores', math.random(ARGV[2]), string.format('p%012d', i))
end`
	redisNeighbours = `local rank = redis.call('ZREVRANK', 'scores', ARGV[1])
return {rank, redis.call('ZREVRANGE', 'scores', math.max(rank - 2, 0), rank + 2, 'WITHSCORES')}`
)

// leaderboard compares a table over the API with a Redis sorted set, each with a million scores.
func (b *bench) leaderboard() error {
	dir := b.newDir()
	if err := os.WriteFile(dir+".toml", []byte(leaderboardManifest), 0o600); err != nil {
		return err
	}
	s := b.binaries.NewServer(dir, "--world", dir+".toml")
	defer os.RemoveAll(dir)
	defer s.Kill()
	if err := s.Start(); err != nil {
		return err
	}
	c := harness.Connect(s)
	defer c.Close()
	if err := fillBoard(b.ctx, c); err != nil {
		return err
	}

	err := b.withRedis(func(r *redis) error { return b.compareBoards(c, r) })
	if err != nil {
		return err
	}
	status, err := c.Status(b.ctx)
	if err != nil {
		return err
	}
	return b.audit(s, status)
}

func fillBoard(ctx context.Context, c *client.Client) error {
	for players := range slices.Chunk(rand.Perm(largeTableRows), world.MaxOps) {
		var tx client.Tx
		for _, i := range players {
			value := score{Season: season, Player: playerKey(i), Points: rand.Int64N(maxPoints)}
			tx.Ops = append(tx.Ops, client.PutRow{Table: "scores", Key: value.Player, Value: value})
		}
		if _, err := c.Do(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) compareBoards(c *client.Client, r *redis) error {
	r.run("redis-cli", "EVAL", redisFillBoard, "0", strconv.Itoa(largeTableRows), strconv.Itoa(maxPoints))
	neighbours := r.run("redis-cli", "SCRIPT", "LOAD", redisNeighbours)
	add := func(key string) error {
		op := client.UpdateRow{Table: "scores", Key: key, Add: map[string]int64{"points": 50}}
		_, err := c.Do(b.ctx, client.Tx{Ops: []client.Op{op}})
		return err
	}
	query := func(around string, limit int) error {
		q := client.Query{Table: "scores", Index: "top", Equal: []any{season}, Around: around, Limit: limit}
		page, err := c.Query(b.ctx, q)
		if err == nil && len(page.Rows) != limit {
			return fmt.Errorf("%+v gives %d rows", q, len(page.Rows))
		}
		return err
	}
	calls := []struct {
		worldd func(key string) error
		redis  []string
	}{
		{add, []string{"ZINCRBY", "scores", "50", "p__rand_int__"}},
		{func(string) error { return query("", 10) }, []string{"ZREVRANGE", "scores", "0", "9", "WITHSCORES"}},
		{func(key string) error { return query(key, 5) }, []string{"EVALSHA", neighbours, "0", "p__rand_int__"}},
	}

	header("At 64 callers", "worldd calls/s", "Load generator", "Redis calls/s")
	for i, call := range calls {
		onWorldd := func(workload) (measure, error) { return b.repeatCall(call.worldd) }
		onRedis := func(workload) (measure, error) {
			return measure{rate: r.rate(leaderboardCallers, 1, largeTableRows, b.peerDuration, call.redis...)}, r.err
		}
		name := boardCalls[i].name
		medians, err := b.inTurn(name, workload{}, onWorldd, onRedis)
		if err != nil {
			return err
		}
		own := medians[0]
		row(name, fmt.Sprintf("%.0f", own.rate), fmt.Sprintf("%.2f cores", own.loadCPU),
			fmt.Sprintf("%.0f (worldd is %.2fx)", medians[1].rate, own.rate/medians[1].rate))
	}
	return nil
}

// repeatCall has each caller make one call at a time, for random rows, until the benchmark's duration has passed.
func (b *bench) repeatCall(call func(key string) error) (measure, error) {
	var count atomic.Int64
	errs := make([]error, leaderboardCallers)
	began := time.Now()
	cpu := ownCPU()
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() {
			for errs[i] == nil && time.Since(began) < b.duration {
				errs[i] = call(playerKey(rand.IntN(largeTableRows)))
				count.Add(1)
			}
		})
	}
	callers.Wait()
	took := time.Since(began).Seconds()
	return measure{rate: float64(count.Load()) / took, loadCPU: (ownCPU() - cpu).Seconds() / took}, errors.Join(errs...)
}
