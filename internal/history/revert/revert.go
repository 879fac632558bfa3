// Package revert plans the transaction that compensates earlier ones.
//
// It undoes the chosen changes on paper, the newest first, and then compares where everything
// should be with where it is. So a loop of a hundred thousand trades comes to a few ops.
package revert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
)

const (
	// MaxChanges bounds what one revert undoes, whose seqs must fit in an event.
	MaxChanges = 200_000
	// These bound the changes that a request chooses, over all its parts, and those to the stacks that it follows.
	maxChosen = 1_000_000
	maxTrail  = 2_000_000
	// Reason begins that of every revert. No command has a slash in its name.
	Reason = "revert/"
)

// ErrRefused is in the error for a request that cannot be planned.
var ErrRefused = errors.New("cannot revert")

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Request chooses an account's changes since a time, whole transactions by seq, or both.
type Request struct {
	Account      string
	Since        time.Time
	Seqs, Except []uint64
}

// Plan is what a revert would do now.
type Plan struct {
	// ID differs if the changes to undo, or the ops, do.
	ID           string `json:"plan"`
	Transactions int64  `json:"transactions,string"`
	// ChangesLeft counts the earlier changes that do not fit in this plan's transaction. The same request plans them next.
	ChangesLeft int64 `json:"changes_left,string,omitempty"`
	// Receipts are those among them that have a once. It stays used.
	Receipts []Receipt        `json:"receipts"`
	Ops      []history.Change `json:"ops"`
	Spent    []Spent          `json:"spent"`
	Notes    []string         `json:"notes"`

	// Record goes with the ops into the journal.
	Record json.RawMessage `json:"-"`
}

// Receipt is a transaction that may have been paid for.
type Receipt struct {
	Seq  uint64 `json:"seq,string"`
	Once string `json:"once"`
}

// Spent is what cannot be taken back From a holder, or what cannot be given back To one.
type Spent struct {
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Currency string `json:"currency,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Item     int64  `json:"item,string,omitempty"`
	Amount   int64  `json:"amount,string"`
}

// Source is the world's past and present.
type Source struct {
	*history.Source
	IsSystem func(account string) bool
}

type planner struct {
	Source
	Request
	// firstSeq is that of the earliest change to undo. Those before it are left to a later revert.
	firstSeq uint64

	plan   Plan
	chosen []*step // oldest first
	record record
	// trail is every change to the followed stacks, since a chosen one reached them.
	trail    []move
	followed map[int64]bool
	undone   map[uint64]bool // by earlier reverts
	accounts map[string]*history.Account
	// attrBytes has the size of each followed stack's attrs, as they are now.
	attrBytes map[int64]int
}

// Make plans a revert. If that is more than one transaction can do, it plans the latest part that one can.
func Make(ctx context.Context, source Source, req Request) (*Plan, error) {
	var firstSeq uint64
	var left int
	for {
		charged := source.Meter.Used()
		p := newPlanner(source, req, firstSeq)
		fitting, err := p.attempt(ctx)
		if err != nil {
			return nil, err
		}
		if fitting == len(p.chosen) {
			p.plan.ChangesLeft = int64(left)
			return p.finish()
		}
		if fitting == 0 {
			return nil, refused("undoing the change at seq %d alone is more than a transaction can do", p.chosen[0].seq)
		}
		left += len(p.chosen) - fitting
		firstSeq = p.chosen[len(p.chosen)-fitting].seq
		source.Meter.Remove(source.Meter.Used() - charged)
	}
}

// attempt plans, and returns how many of the chosen changes fit in a transaction. The plan is good only if they all do.
func (p *planner) attempt(ctx context.Context) (fitting int, err error) {
	if err := p.choose(ctx); err != nil {
		return 0, err
	}
	if len(p.chosen) > MaxChanges {
		return MaxChanges, nil
	}
	if err := p.planMoney(ctx); err != nil {
		return 0, err
	}
	if err := p.planItems(ctx); err != nil {
		return 0, err
	}
	p.plan.Record, err = json.Marshal(p.record)
	return p.fittingChanges(), err
}

func newPlanner(source Source, req Request, firstSeq uint64) *planner {
	return &planner{
		Source:    source,
		Request:   req,
		firstSeq:  firstSeq,
		followed:  map[int64]bool{},
		undone:    map[uint64]bool{},
		accounts:  map[string]*history.Account{},
		attrBytes: map[int64]int{},
		plan:      Plan{Receipts: []Receipt{}, Ops: []history.Change{}, Spent: []Spent{}, Notes: []string{}},
	}
}

// finish gives the plan its id.
func (p *planner) finish() (*Plan, error) {
	sum := sha256.New()
	sum.Write(p.plan.Record)
	encoder := json.NewEncoder(sum)
	for i := range p.plan.Ops {
		if err := encoder.Encode(&p.plan.Ops[i]); err != nil {
			return nil, err
		}
	}
	p.plan.ID = fmt.Sprintf("%.6x", sum.Sum(nil))
	return &p.plan, nil
}

func (p *planner) note(format string, args ...any) {
	const maxNotes = 100
	if text := fmt.Sprintf(format, args...); len(p.plan.Notes) < maxNotes && !slices.Contains(p.plan.Notes, text) {
		p.plan.Notes = append(p.plan.Notes, text)
	} else if len(p.plan.Notes) == maxNotes {
		p.plan.Notes = append(p.plan.Notes, "There are more notes than these.")
	}
}

// party is who owns what a holder has. Each container of a system account is one, since it may be an escrow.
func (p *planner) party(holder string) string {
	if account := history.AccountOf(holder); account != holder && !p.IsSystem(account) {
		return account
	}
	return holder
}

// account returns an account with its containers and balances, or nil for one that has been deleted.
func (p *planner) account(holder string) (a *history.Account, err error) {
	id := history.AccountOf(holder)
	a, known := p.accounts[id]
	if !known {
		a, err = p.Source.Account(id, reply.AccountView{Docs: []string{}, WithoutItems: true})
		p.accounts[id] = a
	}
	return a, err
}

// home returns where something goes back to: the holder, or if that is gone its account, or "".
func (p *planner) home(holder string) (string, error) {
	a, err := p.account(holder)
	if a == nil {
		return "", err
	}
	if a.Holder(holder) == nil {
		return a.ID, nil
	}
	return holder, nil
}

// Deed is a plan that the leader is to carry out.
type Deed struct {
	Ops    []history.Change
	Record json.RawMessage
	// After is the last seq that the plan has seen.
	After         uint64
	Reason, Actor string
}

// Size returns about how much memory it takes to send the deed to the leader and to run it.
func (p *Deed) Size() int {
	const copies = 3 // its JSON, the ops that are parsed from that, and their events
	size := len(p.Ops)*request.OpBytes + copies*len(p.Record)
	for i := range p.Ops {
		size += copies * p.Ops[i].Size()
	}
	return size
}

// Transaction returns the function that does it.
func (p *Deed) Transaction() (func(*world.Txn) error, error) {
	ops := make([]world.Op, len(p.Ops))
	var accounts []string
	var parser request.Parser
	for i, c := range p.Ops {
		if c.Item != 0 {
			c.Kind = "" // it is for the plan's reader
		}
		text, err := json.Marshal(c)
		if err == nil {
			ops[i], err = parser.ParseOp(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("op %d of the plan: %w", i, err)
		}
		accounts = slices.AppendSeq(accounts, ops[i].Accounts())
	}
	slices.Sort(accounts)
	accounts = slices.Compact(accounts)
	return func(t *world.Txn) (err error) {
		// Each sleeper makes this begin again, so they are met first.
		for i := 0; err == nil && i < len(accounts); i++ {
			_, err = t.Profile(accounts[i])
		}
		err = cmp.Or(err, t.Revert(string(p.Record), p.After))
		for i := 0; err == nil && i < len(ops); i++ {
			_, err = t.Do(&ops[i])
		}
		return err
	}, nil
}
