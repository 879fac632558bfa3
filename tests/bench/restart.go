package main

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// returnTimeout bounds the wait for the players to return. It is three times the target.
const returnTimeout = 30 * time.Second

// playersReturn is the benchmark "restart". It times the players' return after the server is killed and started.
func (b *bench) playersReturn() error {
	header("Players", "SIGKILL to /readyz", "To half back", "To all back", "Back at the end",
		"Of those, still connected")
	cases := []struct {
		name, scenario string
		acting         bool
	}{
		{"wandering", "wander", true},
		{"standing in the stock game", "game", false},
		{"playing the stock game", "game", true},
	}
	for _, c := range cases {
		if !b.wants(c.name) {
			continue
		}
		var runs []returnResult
		for run := range b.runs {
			err := b.withFleet(fleetConfig(c.scenario, launchPlayers, run), func(f fleetRun) error {
				result, err := f.restartUnderPlayers(c.acting)
				runs = append(runs, result)
				return err
			})
			if err != nil {
				return err
			}
		}
		slices.SortFunc(runs, func(a, b returnResult) int { return cmp.Compare(a.all, b.all) })
		if runs != nil {
			middle := runs[len(runs)/2]
			row(c.name, middle.ready, middle.half, middle.all, middle.count, middle.connected)
		}
	}
	return nil
}

// returnResult is the result of one restart.
type returnResult struct {
	// The times from the kill until the server was ready, until half the players were back, and until all were.
	ready, half, all time.Duration
	// How many players were back at the end, and how many of those were still connected.
	count, connected int
}

// restartUnderPlayers connects the bots, restarts the server, and waits for the bots to return.
// They play all the while if acting is set, and stand still otherwise.
func (f fleetRun) restartUnderPlayers(acting bool) (result returnResult, err error) {
	if err := f.Grow(f.ctx, launchPlayers); err != nil {
		return result, err
	}
	ctx, stop := context.WithCancel(f.ctx)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop()
	if acting {
		playing.Go(func() { f.Play(ctx) })
	}
	time.Sleep(warmUp)

	began := time.Now()
	f.server.Kill()
	if err := f.server.Start(); err != nil {
		return result, err
	}
	untilBack := func(count int) time.Duration {
		for result.count < count && time.Since(began) < returnTimeout {
			time.Sleep(50 * time.Millisecond)
			result.count, result.connected = f.Returned()
		}
		return time.Since(began).Round(100 * time.Millisecond)
	}
	result.ready = untilBack(0)
	result.half = untilBack(launchPlayers / 2)
	result.all = untilBack(launchPlayers)
	return result, nil
}
