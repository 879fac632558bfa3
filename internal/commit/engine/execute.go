package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/worlddb/worldd/world"
)

// These limits bound one call. Once it has passed any of them, its remaining requests get errCallSpent.
const (
	maxCallWork    = 200_000
	maxCallBytes   = 32 << 20 // of events, and of the rows that they replace
	maxAnswerBytes = 4 << 20
	maxCommandTime = 2 * time.Second
)

// A command's handler cannot be stopped part way. So a command whose last slowRunsInARow runs each took slowCommand or
// more runs in the heavy lane until it is quick again. A single slow run may be the machine's fault.
const (
	slowCommand    = 50 * time.Millisecond
	slowRunsInARow = 2
	// timeOfWork is about how long one unit of work, an event, takes.
	timeOfWork = 2 * time.Microsecond
)

var errCallSpent = fmt.Errorf("%w (the batch has done as much as one may): send the rest again with the same keys",
	ErrOverloaded)

// spending is what a call's requests have cost so far. Waking is not counted, so that sleepers do not reduce the number
// of requests that a call gets through.
type spending struct {
	work, bytes, answerBytes int
	inCommands, waited       time.Duration
	// mustFinish is set while the call has done part of a request. It then waits for a lane without a time limit.
	mustFinish bool
}

func (s *spending) isOverLimit() bool {
	return s.work > maxCallWork ||
		s.bytes > maxCallBytes ||
		s.answerBytes > maxAnswerBytes ||
		s.inCommands > maxCommandTime
}

// Outcome is the answer to a request, or the error that explains why it has none.
type Outcome struct {
	world.Answer
	Err error
}

// Execute decides requests in order, stores each result in outcomes at the same index, and returns when they are
// durable. A malformed request gets its own error as its outcome. If the epoch is draining or has ended, Execute does
// nothing and returns false.
func (e *Epoch) Execute(requests []world.Request, outcomes []Outcome) bool {
	e.committed.Prefetch(requests)
	c, open := e.enter()
	if !open {
		return false
	}

	// Once one request has been turned away, all later ones get the same error, so that none overtakes it.
	var stopped error
	for i := range requests {
		if i%world.WarmTxs == 0 && len(requests) > 1 && stopped == nil {
			e.working.WarmRequests(requests[i:])
		}
		switch out := &outcomes[i]; {
		case requests[i].Err != nil:
			*out = Outcome{Err: requests[i].Err}
		case stopped != nil:
			*out = Outcome{Err: stopped}
		default:
			*out = c.decide(requests[i:])
			c.spent.answerBytes += out.Size()
			if out.Err != nil && errors.Is(out.Err, errLaneBusy) {
				stopped = errLaneBusy
			} else if c.spent.isOverLimit() {
				stopped = errCallSpent
			}
		}
	}
	c.leaveLane()

	if err := e.commit(); err != nil {
		for i := range requests {
			if out := &outcomes[i]; requests[i].Err == nil && dependsOnCommit(out.Err) {
				*out = Outcome{Err: err}
			}
		}
	}
	return true
}

// dependsOnCommit reports whether an outcome with this error reveals the working world's state, and so is void if the
// commit fails.
func dependsOnCommit(err error) bool {
	_, isRefusal := errors.AsType[*world.Refusal](err)
	isAboutKey := errors.Is(err, world.ErrKeyConflict) || errors.Is(err, world.ErrKeyExpired) ||
		errors.Is(err, world.ErrKeyInFuture)
	return err == nil || isRefusal || isAboutKey
}

// decide executes the first of the requests. An attempt may show that the request needs a larger lane, a sleeper woken,
// or a large account emptied: decide then does that and tries again. The later requests only guide the fetching of
// blobs.
func (c *call) decide(requests []world.Request) Outcome {
	if c.lane == c.heavyLane { // a turn in the heavy lane is one transaction
		c.leaveLane()
		c.turnStart = c.working.Work() - turnWork
	}
	req := &requests[0]
	command := req.Command()
	var needed *lane
	if command != "" && c.slowRuns[command] >= slowRunsInARow {
		needed = c.heavyLane
	}

	wasEmptied := false
	for {
		if err := c.takeTurn(needed); err != nil {
			return c.failed(err)
		}
		if !c.proceed() {
			return c.failed(ErrUnavailable)
		}
		answer, err := c.attempt(req, command)
		if err == nil {
			c.spent.mustFinish = false
			return Outcome{Answer: answer}
		}

		if errors.Is(err, world.ErrOverAllowance) {
			needed = c.nextLane()
			continue
		}
		if asleep, is := errors.AsType[*world.Asleep](err); is {
			err = c.wakeAll(asleep.Account, requests)
		} else if large, is := errors.AsType[*world.TooLargeToDelete](err); is {
			if wasEmptied {
				return c.failed(fmt.Errorf("the game's deletion hooks fill the account %s again: %w", large.Account, err))
			}
			wasEmptied = true
			err = c.emptyAccount(large.Account, req)
		}
		if err != nil {
			return c.failed(err)
		}
	}
}

// failed returns the outcome of a request that has no answer.
func (c *call) failed(err error) Outcome {
	if c.spent.mustFinish && (errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOverloaded)) {
		err = fmt.Errorf("%w: the account has been emptied in part: send the request again", ErrOutcomeUnknown)
	}
	c.spent.mustFinish = false
	return Outcome{Err: err}
}

// attempt runs a request once, within the allowance of the call's lane.
func (c *call) attempt(req *world.Request, command string) (answer world.Answer, err error) {
	workBefore := c.working.Work()
	bytesBefore := c.working.BytesChanged()
	var began time.Time
	if command != "" {
		began = time.Now()
	}
	c.open.buf, answer, err = c.working.ExecuteWithin(c.allowance(), req, storedRows{c.committed}, c.open.buf)
	work := c.working.Work() - workBefore
	if command != "" && !answer.Replayed {
		c.chargeCommand(command, time.Since(began), work)
	}
	if err == nil {
		c.spent.work += work
		c.spent.bytes += c.working.BytesChanged() - bytesBefore
	}
	return answer, err
}

// chargeCommand charges the call for the time that a command's handler took, since a handler may be slow without doing
// any counted work.
func (c *call) chargeCommand(command string, took time.Duration, work int) {
	c.spent.inCommands += took
	beyondWork := max(took-time.Duration(work)*timeOfWork, 0)
	c.turnStart -= int(beyondWork / timeOfWork)
	if took < slowCommand {
		delete(c.slowRuns, command)
	} else if work <= bulkWork { // a transaction with more work reaches the heavy lane anyway
		c.slowRuns[strings.Clone(command)]++
	}
}

// emptyAccount drops all that an account holds, in transactions that each take a short turn, so that a request can then
// delete the account.
func (c *call) emptyAccount(account string, req *world.Request) error {
	isFirstPart := true
	for isEmpty := false; !isEmpty; isFirstPart = false {
		if err := c.queueFor(c.heavyLane); err != nil {
			return err
		}
		err := c.run(req.Reason, req.Actor, func(t *world.Txn) (err error) {
			isEmpty, err = t.EmptySome(account, bulkWork, isFirstPart)
			return err
		})
		if err != nil {
			return err
		}
		c.spent.mustFinish = true
	}
	return nil
}
