package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/worlddb/worldd/internal/testing/harness"
)

const (
	redisPipeline = 128
	// redis-benchmark replaces __rand_int__ with twelve digits, so the keys of the accounts have twelve too.
	redisPopulate = `for i = 0, ARGV[1] - 1 do redis.call('SET', string.format('a:%012d', i), ARGV[2]) end`
	redisTransfer = `if not redis.call('SET', KEYS[1], 1, 'NX') then return 0 end
if tonumber(redis.call('GET', KEYS[2])) < tonumber(ARGV[1]) then return -1 end
redis.call('DECRBY', KEYS[2], ARGV[1])
redis.call('INCRBY', KEYS[3], ARGV[1])
return 1`
	// redisDrift returns how far the sum of the balances is from what it was at the start.
	redisDrift = `local drift = 0
for i = 0, ARGV[1] - 1 do drift = drift + (redis.call('GET', string.format('a:%012d', i)) - ARGV[2]) end
return drift`
)

// redis is a Redis server that syncs every write.
type redis struct {
	ctx  context.Context
	port string
	// err is the first failure of a client program. No other runs after it.
	err error
}

// withRedis calls fn with a new Redis server.
func (b *bench) withRedis(fn func(*redis) error) error {
	dir := b.newDir()
	r := &redis{ctx: b.ctx, port: strings.TrimPrefix(harness.FreeAddress(), "127.0.0.1:")}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", r.port, "--dir", dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--auto-aof-rewrite-percentage", "0")
	server, err := harness.Launch(cmd, dir+".log")
	if err != nil {
		return fmt.Errorf("%w: make bench installs Redis, or pass -peer-duration 0", err)
	}
	defer func() { _ = server.End(syscall.SIGKILL) }()

	err = harness.Await("Redis", func() bool {
		r.err = nil
		return r.run("redis-cli", "PING") == "PONG" || server.Exited()
	})
	if err != nil {
		return err
	}
	err = fn(r)
	return cmp.Or(r.err, err)
}

// run runs a Redis client program, and returns what it printed.
func (r *redis) run(program string, args ...string) (out string) {
	if r.err == nil {
		args = append([]string{"-h", "127.0.0.1", "-p", r.port}, args...)
		out, r.err = output(exec.CommandContext(r.ctx, program, args...))
	}
	return out
}

// rate repeats a command for about a duration, and returns how often it ran in a second. In the command,
// __rand_int__ stands for a number below keys.
func (r *redis) rate(callers, pipeline, keys int, duration time.Duration, command ...string) (perSecond float64) {
	// redis-benchmark runs for a count, not a time, so a short run gives the count for the real one.
	count := 2000 * callers * pipeline / min(callers, 8)
	for range 2 {
		began := time.Now()
		flags := []string{"-q", "-c", strconv.Itoa(callers), "-P", strconv.Itoa(pipeline),
			"-n", strconv.Itoa(count), "-r", strconv.Itoa(keys)}
		r.run("redis-benchmark", append(flags, command...)...)
		perSecond = float64(count) / time.Since(began).Seconds()
		count = int(perSecond * duration.Seconds())
	}
	return perSecond
}

// runRedis runs a workload on a new Redis server, and checks that it made no money.
func (b *bench) runRedis(w workload) (m measure, err error) {
	payee := "a:__rand_int__"
	if w.hot {
		payee = "a:000000000000"
	}
	pipeline := 1
	if w.batch > 1 {
		pipeline = redisPipeline
	}
	err = b.withRedis(func(r *redis) error {
		evalOnAccounts := func(script string) string {
			return r.run("redis-cli", "EVAL", script, "0", strconv.Itoa(accounts), strconv.Itoa(startGems))
		}
		evalOnAccounts(redisPopulate)
		sha := r.run("redis-cli", "SCRIPT", "LOAD", redisTransfer)
		m.rate = r.rate(w.callers, pipeline, accounts, b.peerDuration,
			"EVALSHA", sha, "3", "k:__rand_int____rand_int____rand_int__", "a:__rand_int__", payee, "50")
		if drift := evalOnAccounts(redisDrift); drift != "0" {
			return errors.New("the balances in Redis are off by " + drift)
		}
		return nil
	})
	return m, err
}

// output runs a command, and returns what it printed.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
	}
	return strings.TrimSpace(string(out)), err
}
