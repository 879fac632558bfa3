package main

import (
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

// runRedis runs a workload on a new Redis server that syncs every write, and checks that it made no money.
func (b *bench) runRedis(w workload) (m measure, err error) {
	dir := b.newDir()
	port := strings.TrimPrefix(harness.FreeAddress(), "127.0.0.1:")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--auto-aof-rewrite-percentage", "0")
	server, err := harness.Launch(cmd, dir+".log")
	if err != nil {
		return m, fmt.Errorf("%w: make bench installs Redis, or pass -peer-duration 0", err)
	}
	defer func() { _ = server.End(syscall.SIGKILL) }()

	// run runs a Redis client program, unless an earlier one has failed.
	run := func(program string, args ...string) (out string) {
		if err == nil {
			args = append([]string{"-h", "127.0.0.1", "-p", port}, args...)
			out, err = output(exec.CommandContext(b.ctx, program, args...))
		}
		return out
	}
	err = harness.Await("Redis", func() bool {
		err = nil
		return run("redis-cli", "PING") == "PONG" || server.Exited()
	})
	evalOnAccounts := func(script string) string {
		return run("redis-cli", "EVAL", script, "0", strconv.Itoa(accounts), strconv.Itoa(startGems))
	}
	evalOnAccounts(redisPopulate)
	sha := run("redis-cli", "SCRIPT", "LOAD", redisTransfer)

	payee := "a:__rand_int__"
	pipeline := 1
	if w.hot {
		payee = "a:000000000000"
	}
	if w.batch > 1 {
		pipeline = redisPipeline
	}
	// redis-benchmark runs for a count, not a time, so a short run gives the count for the real one.
	count := 2000 * w.callers * pipeline / min(w.callers, 8)
	for range 2 {
		began := time.Now()
		run("redis-benchmark", "-q", "-c", strconv.Itoa(w.callers), "-P", strconv.Itoa(pipeline),
			"-n", strconv.Itoa(count), "-r", strconv.Itoa(accounts),
			"EVALSHA", sha, "3", "k:__rand_int____rand_int____rand_int__", "a:__rand_int__", payee, "50")
		m.rate = float64(count) / time.Since(began).Seconds()
		count = int(m.rate * b.peerDuration.Seconds())
	}
	if drift := evalOnAccounts(redisDrift); err == nil && drift != "0" {
		err = errors.New("the balances in Redis are off by " + drift)
	}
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
