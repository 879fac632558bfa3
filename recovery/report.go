package recovery

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/replay"
)

// Report says what a recovery or a check found.
type Report struct {
	Seq      uint64 `json:"seq,string"`
	At       string `json:"at"` // the time of the last commit
	Hash     string `json:"hash"`
	Timeline string `json:"timeline"`
	// Checkpoint is the id of the checkpoint that replay began with. It is empty if replay began with the first event.
	Checkpoint string `json:"checkpoint"`
	Replayed   uint64 `json:"replayed,string"` // events
	// Written is the id of the fresh checkpoint, if one was written.
	Written  string            `json:"written,omitempty"`
	Accounts int64             `json:"accounts,string"`
	Supply   map[string]string `json:"supply"`
	// Hibernated is how many of the Accounts are sleepers. Unchecked is how many of their blobs the audit has not seen.
	Hibernated int64 `json:"hibernated,string"`
	Unchecked  int64 `json:"unchecked,string"`
	// Node is the node's name if the directory is in a cluster. After a recovery in place it is still that node's.
	Node string `json:"node,omitempty"`
	// Unconfirmed counts the events at the end of a cluster node's log that it does not know to be committed.
	Unconfirmed uint64 `json:"unconfirmed,string"`
	Term        uint64 `json:"term,string"` // of the log's last entry
	// TornBytes is the size of the journal's torn tail, which a crash left half written and nobody was told of.
	TornBytes int64    `json:"torn_bytes,string"`
	Damage    []string `json:"damage"`
	// Repairable is damage to one copy of a file whose other copy is intact. A running server repairs it by itself.
	Repairable []string `json:"repairable,omitempty"`
	// EndsEarly is set if the archive has nothing after the time that was asked for, and so may end before that time.
	EndsEarly bool `json:"ends_early,omitempty"`
	// LeftOut summarises the history that a new directory leaves out, if its source has any.
	LeftOut *restorelist.Summary `json:"left_out,omitempty"`
	// SuspendedTokens are the named tokens that the new directory refuses until an admin confirms them.
	SuspendedTokens []string `json:"suspended_tokens,omitempty"`
	// TimersHeld is set if no timer fires in the new directory until an operator switches them on.
	TimersHeld bool `json:"timers_held,omitempty"`
}

// report returns the part of a report that needs only the loaded world.
func (l *Loaded) report() Report {
	w := l.State.World
	r := Report{
		Seq:         w.Seq(),
		At:          replay.FormatTime(l.State.TimeMicros),
		Hash:        w.Hash(),
		Timeline:    l.State.Timeline,
		Replayed:    l.Replayed,
		Accounts:    w.AccountCount(),
		Supply:      map[string]string{},
		Unconfirmed: l.Unconfirmed,
		Term:        l.LastTerm,
		Damage:      []string{},
	}
	if l.From != nil {
		r.Checkpoint = l.From.ID
	}
	for currency, total := range w.Supply() {
		r.Supply[currency] = fmt.Sprint(total)
	}
	r.Hibernated, r.Unchecked = w.SleeperCount()
	return r
}

// report returns the report of a world that was loaded from d, with the damage that the load met.
func (d *Dir) report(l *Loaded) Report {
	r := l.report()
	r.Node = d.identity.Node.Name()
	r.TornBytes = d.Journal.TornBytes()
	r.addDamage(append(l.checkpointDamage(), d.identityOrVoteDamage())...)
	r.addDamage(append(l.lost.list(), d.Journal.Lost()...)...)
	r.addRepairable(slices.Concat(l.Repaired, d.Journal.Covered())...)
	if l.coldDropped {
		r.Unchecked = r.Hibernated
	} else if d.Vault != nil {
		r.Unchecked = 0
	}
	return r
}

func (r *Report) addDamage(errs ...error) { r.Damage = appendMessages(r.Damage, errs) }

func (r *Report) addRepairable(errs ...error) { r.Repairable = appendMessages(r.Repairable, errs) }

// appendMessages appends the message of each error that is not nil and not in the list yet.
func appendMessages(messages []string, errs []error) []string {
	for _, err := range errs {
		if err != nil && !slices.Contains(messages, err.Error()) {
			messages = append(messages, err.Error())
		}
	}
	return messages
}
