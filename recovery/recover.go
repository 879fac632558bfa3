package recovery

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
)

// Request says what to recover, and where to.
type Request struct {
	FromJournal bool   // replay from the timeline's start
	Checkpoint  string // begin with this checkpoint, not the newest intact one
	// Backup is a file to begin with in place of a data directory, and Archive is what continues it.
	// It needs Into, which a dry run works in and leaves empty.
	Backup, Archive string
	DryRun          bool
	// KeepUnconfirmed also replays what a cluster's node does not know to be committed. It needs Into or DryRun.
	KeepUnconfirmed bool
	// Into is a new directory for the world, on a new timeline. The source is then only read.
	Into      string
	UntilSeq  *uint64
	UntilTime time.Time
	// AllowMissingBlobs lets Into go on without the blobs that the vault cannot give.
	AllowMissingBlobs bool
	// HoldTimers keeps the timers of Into from firing until an operator switches them on.
	HoldTimers bool
}

// Report says what a recovery or a check found.
type Report struct {
	Seq      uint64 `json:"seq,string"`
	At       string `json:"at"` // the time of the last commit
	Hash     string `json:"hash"`
	Timeline string `json:"timeline"`
	// Checkpoint is the one that replay began with; empty for the first event.
	Checkpoint string `json:"checkpoint"`
	Replayed   uint64 `json:"replayed,string"` // events
	// Written is the fresh checkpoint, if one was written.
	Written  string            `json:"written,omitempty"`
	Accounts int64             `json:"accounts,string"`
	Supply   map[string]string `json:"supply"`
	// Hibernated counts among Accounts. Unchecked are those of them whose blobs the audit has not seen.
	Hibernated int64 `json:"hibernated,string"`
	Unchecked  int64 `json:"unchecked,string"`
	// Node is set for the directory of a cluster's node, which a recovery in place leaves so.
	Node string `json:"node,omitempty"`
	// Unconfirmed counts the events at the end of a cluster node's log that it does not know to be committed.
	Unconfirmed uint64 `json:"unconfirmed,string"`
	Term        uint64 `json:"term,string"` // of the log's last entry
	// TornBytes were half written at the crash. They had not been acknowledged.
	TornBytes int64    `json:"torn_bytes,string"`
	Damage    []string `json:"damage"`
	// Repairable is damage to one copy of a file whose other copy is intact. A running server repairs it by itself.
	Repairable []string `json:"repairable,omitempty"`
	// EndsEarly is set if the archive has nothing after the time that was asked for.
	EndsEarly bool `json:"ends_early,omitempty"`
	// LeftOut is set for a new directory whose source goes on beyond it.
	LeftOut *restorelist.Summary `json:"left_out,omitempty"`
	// SuspendedTokens are the named tokens that the new directory refuses until an admin confirms them.
	SuspendedTokens []string `json:"suspended_tokens,omitempty"`
	// TimersHeld is set if no timer fires in the new directory until an operator switches them on.
	TimersHeld bool `json:"timers_held,omitempty"`
}

func (l *Loaded) report() Report {
	w := l.State.World
	r := Report{
		Seq: w.Seq(), At: replay.FormatTime(l.State.TimeMicros), Hash: w.Hash(), Timeline: l.State.Timeline, Replayed: l.Replayed,
		Unconfirmed: l.Unconfirmed, Term: l.LastTerm, Accounts: w.AccountCount(), Supply: map[string]string{}, Damage: []string{},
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

func (d *Dir) report(l *Loaded) Report {
	r := l.report()
	r.Node = d.identity.Node.Name()
	r.TornBytes = d.Journal.TornBytes()
	r.addDamage(append(l.damage(), d.ownDamage())...)
	r.addDamage(append(l.lost.faults(), d.Journal.Lost()...)...)
	r.addRepairable(slices.Concat(l.Repaired, d.Journal.Covered())...)
	if l.coldDropped {
		r.Unchecked = r.Hibernated
	} else if d.Vault != nil {
		r.Unchecked = 0
	}
	return r
}

func (r *Report) addDamage(errs ...error)     { r.Damage = appendMessages(r.Damage, errs) }
func (r *Report) addRepairable(errs ...error) { r.Repairable = appendMessages(r.Repairable, errs) }

func appendMessages(messages []string, errs []error) []string {
	for _, err := range errs {
		if err != nil && !slices.Contains(messages, err.Error()) {
			messages = append(messages, err.Error())
		}
	}
	return messages
}

// Recover rebuilds the world in a data directory that no server is using, audits it,
// and writes a fresh checkpoint.
func Recover(opts Options, req Request) (report Report, err error) {
	p := plan{checkpoint: req.Checkpoint, fromStart: req.FromJournal, checkBytes: checkAll, unconfirmed: req.KeepUnconfirmed}
	if req.UntilSeq != nil || !req.UntilTime.IsZero() {
		p.beyond = req.beyond
	}
	if req.Into == "" && (req.Backup != "" || (p.beyond != nil || p.unconfirmed) && !req.DryRun) {
		return report, errors.New("a recovery that changes history needs a new directory")
	}
	if req.Backup != "" {
		report, err = restore(opts.withDefaults(), p, req)
		return report, disk.Explain(err)
	}
	d, err := Open(opts)
	if err != nil {
		return report, err
	}
	defer func() { err = disk.Explain(errors.Join(err, d.Close())) }()
	if !req.UntilTime.IsZero() {
		p.corrections = d.corrections()
	}
	switch {
	case req.DryRun:
		return d.recoverWith(p, req, nil)
	case req.Into != "":
		return d.recoverInto(p, req)
	}
	if err := d.ownDamage(); err != nil {
		return report, d.salvage(err)
	}
	p.writeTo = &d.Shelf
	d.Vault = nil // so that it works while Postgres is down
	return d.recoverWith(p, req, func(l *Loaded, report *Report) error {
		if err := d.resume(l); err != nil {
			return err
		}
		*report = d.report(l)
		return d.checkpoint(l, report)
	})
}

func (req Request) beyond(seq uint64, timeMicros int64) bool {
	return req.UntilSeq != nil && seq > *req.UntilSeq || !req.UntilTime.IsZero() && timeMicros > req.UntilTime.UnixMicro()
}

// recoverWith loads and audits. With a way to write the world, it then does that.
func (d *Dir) recoverWith(p plan, req Request, write func(*Loaded, *Report) error) (report Report, err error) {
	leftOut := false
	if beyond := p.beyond; beyond != nil {
		p.beyond = func(seq uint64, timeMicros int64) bool {
			is := beyond(seq, timeMicros)
			leftOut = leftOut || is
			return is
		}
	}
	l, err := d.load(p)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, l.Store.Close()) }()
	if req.UntilSeq != nil && !leftOut && l.State.Seq < *req.UntilSeq {
		return report, fmt.Errorf("the world has not reached seq %d: its last is %d", *req.UntilSeq, l.State.Seq)
	}
	if leftOut && l.State.Seq == 0 {
		return report, errors.New("that is before the world's first event: worldctl journal dump --limit 1 shows it")
	}
	if err := d.audit(l); err != nil || write == nil {
		return d.report(l), err
	}
	err = write(l, &report)
	return report, err
}

func (d *Dir) checkpoint(l *Loaded, report *Report) error {
	d.Progress("writing a checkpoint", 0, 0)
	c, err := l.Store.Write(l.State.World.Image(), l.State.Position)
	if err == nil {
		report.Written = c.ID
	}
	return err
}
