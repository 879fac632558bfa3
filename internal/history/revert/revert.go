// Package revert plans a transaction that compensates for earlier ones.
//
// It undoes the chosen changes in memory, newest first, and then compares where everything should be with where it
// is. So a loop of a hundred thousand trades comes down to a few ops. Planning changes nothing in the world.
//
// A plan is made in five steps. choose reads the journal and selects the changes to undo. planRows finds the rows
// that can go back, and drops the changes to the others. planMoney nets each party's gains and losses. planItems
// traces the stacks back through splits and merges. planReleases ends the holds that are in the way. Each revert leaves
// a record in the journal, so that a later revert does not undo the same change again.
package revert

import (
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
)

const (
	// MaxChanges bounds the changes that one revert undoes, since their seqs must fit in one event.
	MaxChanges = 200_000
	// maxChosen bounds the changes that a request chooses, over all its parts.
	maxChosen = 1_000_000
	// maxTrail bounds the changes to the stacks that a request follows.
	maxTrail = 2_000_000
	// Reason is the prefix of every revert's reason. It cannot be mistaken for a command, whose name has no slash.
	Reason = "revert/"
)

// ErrRefused is wrapped by the error for a request that cannot be planned.
var ErrRefused = errors.New("cannot revert")

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Request chooses an account's changes since a time, whole transactions by seq, or both. The transactions in Except
// are left as they are.
type Request struct {
	Account      string
	Since        time.Time
	Seqs, Except []uint64
}

// Plan is what a revert would do now.
type Plan struct {
	// ID is a digest of the changes to undo and of the ops. It changes whenever they do.
	ID           string `json:"plan"`
	Transactions int64  `json:"transactions,string"`
	// ChangesLeft counts the earlier changes that do not fit in this plan's transaction. The same request plans them
	// once this plan has been applied.
	ChangesLeft int64 `json:"changes_left,string,omitempty"`
	// Receipts are the reverted transactions that have a once. The once stays used.
	Receipts []Receipt        `json:"receipts"`
	Ops      []history.Change `json:"ops"`
	Spent    []Spent          `json:"spent"`
	RowsLeft []RowLeft        `json:"rows_left,omitempty"`
	Notes    []string         `json:"notes"`

	// Record is written to the journal with the ops, and tells later reverts what this one undid.
	Record json.RawMessage `json:"-"`
}

// Receipt is a transaction with a once, which a player may have paid for.
type Receipt struct {
	Seq  uint64 `json:"seq,string"`
	Once string `json:"once"`
}

// Spent is money or goods that cannot be taken back from the holder From, or cannot be given back to the holder To.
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
	// ReadWorld calls fn with the present world, which fn must not keep.
	ReadWorld func(fn func(*world.World) error) error
}

// planner holds the state of one attempt at a plan.
type planner struct {
	Source
	Request
	// firstSeq is the seq of the earliest change to undo. Earlier changes are left to a later revert.
	firstSeq uint64

	plan   Plan
	chosen []*step // oldest first
	record record
	// trail has every change to the followed stacks, from the time that a chosen change reached them.
	trail    []move
	followed map[int64]bool
	// rows has the rows that a chosen change has touched.
	rows     map[rowID]*rowTrail
	undone   map[uint64]bool // the seqs of the changes that earlier reverts undid
	accounts map[string]*history.Account
	// attrBytes has the size of each followed stack's attrs, as they are now.
	attrBytes map[int64]int

	// These are keyed by a hold's container. holds has a zero value for one that is not live. endedHolds has those
	// whose making the request names, but which have ended since. releases has those that the plan releases.
	holds                map[string]world.LiveHold
	endedHolds, releases map[string]bool
	// returns is the size of what those releases give back.
	returns struct{ events, attrBytes int }
}

// Make plans a revert. If the revert is more than one transaction can do, Make plans the latest part that fits.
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

// attempt makes a plan, and returns how many of the chosen changes fit in a transaction. The plan is valid only if
// all of them do.
func (p *planner) attempt(ctx context.Context) (fitting int, err error) {
	if err := p.choose(ctx); err != nil {
		return 0, err
	}
	rowOps, err := p.planRows(ctx)
	if err != nil {
		return 0, err
	}
	if len(p.chosen) > MaxChanges {
		return MaxChanges, nil
	}
	p.recordChosen()
	p.releases = p.holdsToUnmake()
	if err := p.planMoney(); err != nil {
		return 0, err
	}
	if err := p.planItems(ctx); err != nil {
		return 0, err
	}
	if err := p.planReleases(); err != nil {
		return 0, err
	}
	p.plan.Ops = append(p.plan.Ops, rowOps...)
	p.plan.Record, err = json.Marshal(p.record)
	return p.fittingChanges(), err
}

func newPlanner(source Source, req Request, firstSeq uint64) *planner {
	return &planner{
		Source:     source,
		Request:    req,
		firstSeq:   firstSeq,
		followed:   map[int64]bool{},
		rows:       map[rowID]*rowTrail{},
		undone:     map[uint64]bool{},
		accounts:   map[string]*history.Account{},
		attrBytes:  map[int64]int{},
		holds:      map[string]world.LiveHold{},
		endedHolds: map[string]bool{},
		plan:       Plan{Receipts: []Receipt{}, Ops: []history.Change{}, Spent: []Spent{}, Notes: []string{}},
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

// note adds a note for the operator to the plan, unless the plan already has it.
func (p *planner) note(format string, args ...any) {
	const maxNotes = 100
	text := fmt.Sprintf(format, args...)
	if len(p.plan.Notes) < maxNotes && !slices.Contains(p.plan.Notes, text) {
		p.plan.Notes = append(p.plan.Notes, text)
	} else if len(p.plan.Notes) == maxNotes {
		p.plan.Notes = append(p.plan.Notes, "There are more notes than these.")
	}
}

// party returns the owner of what a holder has, which is usually the holder's account. Each container of a system
// account is a party of its own, since it may be an escrow. A hold's goods belong to the party of its source.
func (p *planner) party(holder string) string {
	if hold, isLive := p.liveHold(holder); isLive {
		holder = hold.From
	}
	if account := history.AccountOf(holder); account != holder && !p.IsSystem(account) {
		return account
	}
	return holder
}

// account returns a holder's account with its containers and balances, or nil if the account has been deleted.
func (p *planner) account(holder string) (a *history.Account, err error) {
	id := history.AccountOf(holder)
	a, known := p.accounts[id]
	if !known {
		a, err = p.Source.Account(id, reply.AccountView{Docs: []string{}, WithoutItems: true})
		p.accounts[id] = a
	}
	return a, err
}

// returnTarget returns where something that a holder had goes back to: the holder itself, its account if the
// container is gone, or "" if the account is gone too.
func (p *planner) returnTarget(holder string) (string, error) {
	a, err := p.account(holder)
	if a == nil {
		return "", err
	}
	if a.Holder(holder) == nil {
		return a.ID, nil
	}
	return holder, nil
}
