package recovery

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Request says what to recover, and where to.
type Request struct {
	FromJournal bool   // replay from the timeline's start
	Checkpoint  string // begin with this checkpoint, not the newest intact one
	DryRun      bool
	// KeepUnconfirmed also replays what a cluster's node does not know to be committed. It needs Into or DryRun.
	KeepUnconfirmed bool
	// Into is a new directory for the world, on a new timeline. The source is then only read.
	Into      string
	UntilSeq  *uint64
	UntilTime time.Time
	// AllowMissingBlobs lets Into go on without the blobs that the vault cannot give.
	AllowMissingBlobs bool
}

// Report says what a recovery or a check found.
type Report struct {
	Seq      uint64 `json:"seq,string"`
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
}

func (d *Dir) report(l *Loaded) Report {
	w := l.State.World
	r := Report{
		Seq: w.Seq(), Hash: w.Hash(), Timeline: l.State.Timeline, Replayed: l.Replayed, Node: d.identity.Node.Name(), Unconfirmed: l.Unconfirmed, Term: l.LastTerm, Accounts: w.AccountCount(),
		Supply: map[string]string{}, TornBytes: d.Journal.TornBytes(), Damage: []string{},
	}
	if l.From != nil {
		r.Checkpoint = l.From.ID
	}
	for currency, total := range w.Supply() {
		r.Supply[currency] = fmt.Sprint(total)
	}
	r.addDamage(append(l.damage(), d.ownDamage())...)
	r.addDamage(append(l.lost.faults(), d.Journal.Lost()...)...)
	if r.Hibernated, r.Unchecked = w.SleeperCount(); l.coldDropped {
		r.Unchecked = r.Hibernated
	} else if d.Vault != nil {
		r.Unchecked = 0
	}
	return r
}

func (r *Report) addDamage(errs ...error) {
	for _, err := range errs {
		if err != nil && !slices.Contains(r.Damage, err.Error()) {
			r.Damage = append(r.Damage, err.Error())
		}
	}
}

// Recover rebuilds the world in a data directory that no server is using, audits it,
// and writes a fresh checkpoint.
func Recover(opts Options, req Request) (report Report, err error) {
	p := plan{checkpoint: req.Checkpoint, fromStart: req.FromJournal, checkBytes: checkAll, unconfirmed: req.KeepUnconfirmed}
	if req.UntilSeq != nil || !req.UntilTime.IsZero() {
		p.beyond = req.beyond
	}
	if (p.beyond != nil || p.unconfirmed) && req.Into == "" && !req.DryRun {
		return report, errors.New("a recovery that changes history needs a new directory")
	}
	d, err := Open(opts)
	if err != nil {
		return report, err
	}
	defer func() { err = disk.Explain(errors.Join(err, d.Close())) }()
	switch {
	case req.DryRun:
		return d.recoverWith(p, req, nil)
	case req.Into != "":
		return d.recoverInto(p, req)
	}
	if err := d.ownDamage(); err != nil {
		return report, d.Salvage(err)
	}
	p.writeTo, d.Vault = &d.Shelf, nil // so that it works while Postgres is down
	return d.recoverWith(p, req, d.resume)
}

func (req Request) beyond(seq uint64, timeMicros int64) bool {
	return req.UntilSeq != nil && seq > *req.UntilSeq || !req.UntilTime.IsZero() && timeMicros > req.UntilTime.UnixMicro()
}

// recoverWith loads and audits. With a way to prepare, it then does that and writes a checkpoint.
func (d *Dir) recoverWith(p plan, req Request, prepare func(*Loaded) error) (report Report, err error) {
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
	if err := d.audit(l); err != nil || prepare == nil {
		return d.report(l), err
	}
	if err := prepare(l); err != nil {
		return report, err
	}
	d.Progress("writing a checkpoint", 0, 0)
	c, err := l.Store.Write(l.State.World.Image(), l.State.Position)
	if err != nil {
		return report, err
	}
	report = d.report(l)
	report.Written = c.ID
	return report, nil
}

// baseIndex is where a new timeline's log begins. It is not 1, which Raft would send to
// a new node as if it were the whole history before it.
const baseIndex = 2

func (d *Dir) recoverInto(p plan, req Request) (report Report, err error) {
	target, err := d.claim(req.Into)
	if err != nil {
		return report, err
	}
	defer func() {
		if err != nil && target.clear() == nil {
			_ = d.FS.Remove(target.path(identityFile)) // if it stays, it says that the work is unfinished
		}
		err = errors.Join(err, target.Close())
	}()
	latest := d.latest()
	p.writeTo = &target.Shelf
	report, err = d.recoverWith(p, req, func(l *Loaded) error {
		if err := d.embedBlobs(p, l, req); err != nil {
			return err
		}
		l.State.World.SkipIDs(latest)
		l.State.Position = replay.Position{
			Index: baseIndex, Term: 1, Seq: l.State.Seq, TimeMicros: l.State.TimeMicros, Timeline: replay.NewTimeline(),
			Members: standalone, MembersIndex: baseIndex, Clock: l.State.Clock,
		}
		return nil
	})
	if err != nil {
		return report, err
	}
	// The source's checkpoint was copied here only to build on.
	ids, err := target.Shelf.IDs()
	for i := 0; err == nil && i < len(ids); i++ {
		if ids[i] != report.Written {
			err = target.Shelf.Remove(ids[i])
		}
	}
	if err != nil {
		return report, err
	}
	return report, target.finish(report.Timeline, baseIndex+1)
}

// claim locks a directory that is empty, or holds only an interrupted recovery, and begins a recovery there.
func (d *Dir) claim(path string) (*Dir, error) {
	opts := d.Options
	opts.Dir = filepath.Clean(path)
	source, _ := filepath.Abs(d.Dir)
	if into, _ := filepath.Abs(path); strings.HasPrefix(into+"/", source+"/") {
		return nil, fmt.Errorf("--into %s is the source directory, or inside it: give a new directory", path)
	}
	if err := disk.MkdirAll(d.FS, opts.Dir); err != nil {
		return nil, err
	}
	target, err := lock(opts)
	if err != nil {
		return nil, err
	}
	names, err := d.FS.List(opts.Dir)
	names = slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" || name == identityFile+".tmp" })
	if len(names) > 0 && (!errors.Is(target.readIdentity(), errNoWorld) || target.identity.Unfinished != restoring) {
		err = fmt.Errorf("--into %s is not empty, and recovery overwrites nothing: give a new directory", path)
	}
	if err == nil {
		err = target.begin(restoring)
	}
	if err != nil {
		return nil, errors.Join(err, target.Close())
	}
	return target, nil
}

// latest returns the highest ids that the source has issued. If damage hides its end,
// or other nodes may know more, it returns ids that the hidden part cannot have reached.
func (d *Dir) latest() world.IDs {
	var ids world.IDs
	p := plan{checkBytes: checkAll, unconfirmed: true, visit: func(s *replay.State) error { ids = s.World.LastIDs(); return nil }}
	l := &Loaded{Damaged: map[string]error{}}
	err := d.loadCheckpoint(p, l)
	if err == nil {
		ids = l.State.World.LastIDs()
		err = errors.Join(d.replay(p, l), l.Store.Close())
	}
	if err != nil || d.identity.Node != "" {
		const hidden = 1 << 40
		ids.Item, ids.Version, ids.Entity = ids.Item+hidden, ids.Version+hidden, ids.Entity+hidden
	}
	return ids
}
