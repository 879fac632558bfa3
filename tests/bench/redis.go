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
	// redis-benchmark spells __rand_int__ with twelve digits.
	redisPopulate = `for i = 0, ARGV[1] - 1 do redis.call('SET', string.format('a:%012d', i), ARGV[2]) end`
	redisTransfer = `if not redis.call('SET', KEYS[1], 1, 'NX') then return 0 end
if tonumber(redis.call('GET', KEYS[2])) < tonumber(ARGV[1]) then return -1 end
redis.call('DECRBY', KEYS[2], ARGV[1])
redis.call('INCRBY', KEYS[3], ARGV[1])
return 1`
	redisDrift = `local drift = 0
for i = 0, ARGV[1] - 1 do drift = drift + (redis.call('GET', string.format('a:%012d', i)) - ARGV[2]) end
return drift`
)

func (b *bench) runRedis(w workload) (m measure, err error) {
	dir := b.newDir()
	port := strings.TrimPrefix(harness.FreeAddress(), "127.0.0.1:")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	server, err := harness.Launch(exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--auto-aof-rewrite-percentage", "0"), dir+".log")
	if err != nil {
		return m, fmt.Errorf("%w: make bench installs Redis, or pass -peer-duration 0", err)
	}
	defer func() { _ = server.End(syscall.SIGKILL) }()
	run := func(program string, args ...string) (out string) {
		if err == nil {
			out, err = output(exec.CommandContext(b.ctx, program, append([]string{"-h", "127.0.0.1", "-p", port}, args...)...), "")
		}
		return out
	}
	err = harness.Await("Redis", func() bool {
		err = nil
		return run("redis-cli", "PING") == "PONG" || server.Exited()
	})
	all := []string{"0", strconv.Itoa(accounts), strconv.Itoa(startGems)}
	run("redis-cli", append([]string{"EVAL", redisPopulate}, all...)...)
	sha := run("redis-cli", "SCRIPT", "LOAD", redisTransfer)
	payee := "a:__rand_int__"
	pipeline := 1
	if w.hot {
		payee = "a:000000000000"
	}
	if w.batch > 1 {
		pipeline = redisPipeline
	}
	// redis-benchmark runs for a count, not a time, so a short run tells the count for the real one.
	count := 2000 * w.callers * pipeline / min(w.callers, 8)
	for range 2 {
		began := time.Now()
		run("redis-benchmark", strings.Fields(fmt.Sprintf("-q -c %d -P %d -n %d -r %d EVALSHA %s 3 k:__rand_int____rand_int____rand_int__ a:__rand_int__ %s 50",
			w.callers, pipeline, count, accounts, sha, payee))...)
		m.rate = float64(count) / time.Since(began).Seconds()
		count = int(m.rate * b.peerDuration.Seconds())
	}
	if drift := run("redis-cli", append([]string{"EVAL", redisDrift}, all...)...); err == nil && drift != "0" {
		err = errors.New("the balances in Redis are off by " + drift)
	}
	return m, err
}

func output(cmd *exec.Cmd, input string) (string, error) {
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
	}
	return strings.TrimSpace(string(out)), err
}
