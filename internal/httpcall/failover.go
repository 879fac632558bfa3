package httpcall

import (
	"context"
	"errors"
	"time"
)

const (
	// hedgeDelay is how long a request waits before a copy goes to the next server as well. A machine that has lost
	// power closes no connection, so silence is the only sign.
	hedgeDelay = 400 * time.Millisecond
	// searchInterval is how long it takes for a search for the same leader to start over.
	searchInterval = 10 * time.Second
)

// Reply is what came of an Exchange. Only Body is unset if the Exchange has failed.
type Reply struct {
	Body []byte
	// Turn is the turn of the server that the result came from.
	Turn int64
	// HasStrayCopy is set if a copy of the request went to another server, and may have run there or may still run.
	HasStrayCopy bool
}

// Exchange sends a request, to several servers if the first fails or is silent, and reads the reply. It also chooses
// the server for the next request.
func (c *Caller) Exchange(ctx context.Context, r Request) (Reply, error) {
	bounded, cancel := context.WithTimeout(ctx, AttemptTimeout)
	defer cancel()
	first := c.Turn()
	endedBefore := ctx.Err() != nil

	var result attempt
	if len(c.servers) == 1 {
		result = c.try(bounded, first, r)
	} else {
		result = c.hedge(bounded, first, r)
	}

	switch {
	case ctx.Err() == nil:
		c.turn.CompareAndSwap(first, result.turn)
		c.MoveOn(result.turn, codeOf(result.err))
		c.seekLeader(result)
	case result.err != nil && !endedBefore && errors.Is(ctx.Err(), context.DeadlineExceeded):
		// Otherwise a caller whose deadline is shorter than hedgeDelay would never leave a silent server.
		c.Skip(first)
	}
	return Reply{Body: result.reply, Turn: result.turn, HasStrayCopy: result.hasStrayCopy}, result.err
}

// hedge asks one server after another, without giving up on the earlier ones, and returns the first result that is
// not a temporary failure. The copies carry the same keys, so they have one effect. Ending ctx stops the requests
// that are still in flight.
func (c *Caller) hedge(ctx context.Context, first int64, r Request) attempt {
	results := make(chan attempt, len(c.servers))
	inFlight := 0
	ask := func(turn int64) {
		inFlight++
		go func() { results <- c.try(ctx, turn, r) }()
	}

	timer := time.NewTimer(hedgeDelay)
	defer timer.Stop()
	timerFired := true
	next := first
	end := first + int64(len(c.servers))
	var failure attempt
	// Servers that have failed are asked again while another stays silent, since that one may never answer.
	var failedTurns []int64

	for {
		switch {
		case next < end:
			ask(next)
			next++
			timer.Reset(hedgeDelay)
		case inFlight == 0:
			return failure
		case timerFired:
			for _, turn := range failedTurns {
				ask(turn)
			}
			failedTurns = nil
		default:
			timer.Reset(hedgeDelay / 4)
		}

		select {
		case result := <-results:
			inFlight--
			code := codeOf(result.err)
			mayBeCommitted := codeOf(failure.err) == CodeOutcomeUnknown
			onlyOverloaded := code == CodeOverloaded && inFlight == 0 && !mayBeCommitted
			if !IsTemporary(code) || onlyOverloaded {
				result.hasStrayCopy = inFlight > 0 || mayBeCommitted
				return result
			}
			timerFired = false
			failedTurns = append(failedTurns, result.turn)
			if !mayBeCommitted {
				failure = result
			}
		case <-timer.C:
			timerFired = true
		}
	}
}

// Skip sends later requests to the next server, unless the Caller has already left the server with this turn.
func (c *Caller) Skip(turn int64) { c.turn.CompareAndSwap(turn, turn+1) }

// MoveOn skips the server with this turn if it failed with an error code that another server might not give.
func (c *Caller) MoveOn(turn int64, code string) {
	if IsTemporary(code) && code != CodeOverloaded {
		c.Skip(turn)
	}
}

// leaderSearch is a pass over the servers in search of the leader.
type leaderSearch struct {
	leader   string
	began    time.Time
	lastTurn int64
}

// seekLeader skips a server that forwarded a request, to save later requests a hop. It tries each server only once
// for each leader, since the leader may not be among them. It starts over after searchInterval, since a temporary
// failure may have moved the Caller off the leader.
func (c *Caller) seekLeader(result attempt) {
	if result.leader == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.search.leader != result.leader || time.Since(c.search.began) > searchInterval {
		lastTurn := result.turn + int64(len(c.servers)) - 1
		c.search = leaderSearch{leader: result.leader, began: time.Now(), lastTurn: lastTurn}
	}
	if result.turn < c.search.lastTurn {
		c.Skip(result.turn)
	}
}
