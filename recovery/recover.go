package recovery

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Request says what to recover, and where to.
type Request struct {
	// FromJournal replays from the start of the timeline.
	FromJournal bool
	// Checkpoint is the id of the checkpoint to begin with. By default that is the newest intact checkpoint.
	Checkpoint string
	// Backup is a file to begin with in place of a data directory, and Archive is the archive that continues it.
	// A backup needs Into, even for a dry run, which works there and leaves it empty.
	Backup, Archive string
	// DryRun only reports what the recovery would give.
	DryRun bool
	// KeepUnconfirmed also replays what a cluster's node does not know to be committed. It needs Into or DryRun.
	KeepUnconfirmed bool
	// Into is a new directory for the world, which gets a new timeline. The source is then only read.
	Into string
	// UntilSeq and UntilTime, if set, leave out every later transaction. They need Into or DryRun.
	UntilSeq  *uint64
	UntilTime time.Time
	// AllowMissingBlobs lets a recovery into a new directory go on without the blobs that the vault cannot give.
	AllowMissingBlobs bool
	// HoldTimers keeps the timers in the new directory from firing until an operator switches them on.
	HoldTimers bool
}

// Recover rebuilds the world from a backup, or from a data directory that no server is using. It audits the world and,
// unless this is a dry run, writes a fresh checkpoint: in place, or in req.Into.
func Recover(opts Options, req Request) (report Report, err error) {
	p := loadPlan{
		checkpoint:      req.Checkpoint,
		fromStart:       req.FromJournal,
		checkBytes:      checkAll,
		keepUnconfirmed: req.KeepUnconfirmed,
	}
	if req.UntilSeq != nil || !req.UntilTime.IsZero() {
		p.leavesOut = req.isPastTarget
	}
	changesHistory := (p.leavesOut != nil || p.keepUnconfirmed) && !req.DryRun
	if req.Into == "" && (req.Backup != "" || changesHistory) {
		return report, errors.New("a recovery that changes history needs a new directory")
	}
	if req.Backup != "" {
		report, err = restore(opts.withDefaults(), p, req)
		return report, disk.ExplainFull(err)
	}

	d, err := Open(opts)
	if err != nil {
		return report, err
	}
	defer func() { err = disk.ExplainFull(errors.Join(err, d.Close())) }()
	if !req.UntilTime.IsZero() {
		p.corrections = d.corrections()
	}
	switch {
	case req.DryRun:
		return d.loadAndAudit(p, req, nil)
	case req.Into != "":
		return d.recoverInto(p, req)
	default:
		return d.recoverInPlace(p, req)
	}
}

// recoverInPlace repairs the directory as a start would, and writes a fresh checkpoint in it.
func (d *Dir) recoverInPlace(p loadPlan, req Request) (Report, error) {
	if err := d.identityOrVoteDamage(); err != nil {
		return Report{}, d.withSalvageAdvice(err)
	}
	p.writeTo = &d.Checkpoints
	d.Vault = nil // a recovery in place must work while Postgres is down
	return d.loadAndAudit(p, req, func(l *Loaded, report *Report) error {
		if err := d.resume(l); err != nil {
			return err
		}
		*report = d.report(l)
		return d.writeCheckpoint(l, report)
	})
}

// isPastTarget reports whether a transaction is after UntilSeq or UntilTime.
func (req Request) isPastTarget(seq uint64, timeMicros int64) bool {
	pastSeq := req.UntilSeq != nil && seq > *req.UntilSeq
	pastTime := !req.UntilTime.IsZero() && timeMicros > req.UntilTime.UnixMicro()
	return pastSeq || pastTime
}

// loadAndAudit loads the world and audits it. If write is not nil, it then calls write, which stores the world and
// fills in the report.
func (d *Dir) loadAndAudit(p loadPlan, req Request, write func(*Loaded, *Report) error) (report Report, err error) {
	leftOut := false
	if leavesOut := p.leavesOut; leavesOut != nil {
		p.leavesOut = func(seq uint64, timeMicros int64) bool {
			isPast := leavesOut(seq, timeMicros)
			leftOut = leftOut || isPast
			return isPast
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

func (d *Dir) writeCheckpoint(l *Loaded, report *Report) error {
	d.Progress("writing a checkpoint", 0, 0)
	c, err := l.Store.Write(l.State.World.Image(), l.State.Position)
	if err == nil {
		report.Written = c.ID
	}
	return err
}
