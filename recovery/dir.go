// Package recovery opens, checks and repairs data directories. The server's start
// and worldctl's offline commands share one path: a checkpoint, then replay.
package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/recovery/retention"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// Options say where a data directory is, and who hears of the work on it.
type Options struct {
	Dir      string
	FS       disk.FS // the real one by default
	Logger   *slog.Logger
	Journal  journal.Options
	OnDamage func(error) // hears of damage to the checkpoint in use, after it has been loaded
	// MakeRoom, if set, may delete old files from the directory that Start has opened, before anything is written there.
	MakeRoom func(*Dir)
	Progress func(stage string, done, total int64)
	// Vault fills in the blobs that Postgres has. Replay never needs it; an audit of those blobs, and Request.Into, do.
	Vault func([]*world.Sleeper) error
}

func (o Options) withDefaults() Options {
	o.Dir = filepath.Clean(o.Dir)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.FS == nil {
		o.FS = disk.OS{}
	}
	if o.Progress == nil {
		o.Progress = func(string, int64, int64) {}
	}
	return o
}

// Dir is a data directory whose lock this process holds.
type Dir struct {
	Options
	Shelf   snapshot.Shelf
	Journal *journal.Journal
	Ledger  *replay.Ledger

	identityMu sync.Mutex
	identity   Identity
	// identityDamage is set if the directory is being read as a single node's, for want of its identity.
	identityDamage error
	lock           io.Closer
}

var (
	errNoWorld = errors.New("holds no world")
	errInUse   = errors.New("in use by a running worldd or worldctl")
)

func lock(opts Options) (*Dir, error) {
	d := &Dir{Options: opts, Shelf: snapshot.Shelf{FS: opts.FS, DataDir: opts.Dir}}
	var err error
	d.lock, err = opts.FS.Lock(opts.Dir)
	switch {
	case errors.Is(err, disk.ErrLocked):
		return nil, fmt.Errorf("%s is %w: stop that process, or give another --data", opts.Dir, errInUse)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist: check --data", opts.Dir)
	}
	return d, err
}

// CheckFree returns an error if another process has the data directory.
func CheckFree(dir string) error {
	d, err := lock(Options{Dir: dir}.withDefaults())
	if errors.Is(err, errInUse) {
		return err
	}
	if err == nil {
		return d.Close()
	}
	return nil
}

func (d *Dir) path(name string) string { return filepath.Join(d.Dir, name) }

func (d *Dir) journalTwins() string { return filepath.Join(d.Dir, disk.TwinDir, "journal") }

// begin empties the directory for work that finish completes.
func (d *Dir) begin(work string) error {
	if err := d.writeIdentity(Identity{Unfinished: work}); err != nil {
		return err
	}
	return d.clear()
}

func (d *Dir) clear() error {
	for _, name := range contents {
		if err := disk.RemoveAll(d.FS, d.path(name)); err != nil {
			return err
		}
	}
	return d.FS.SyncDir(d.Dir)
}

// finish gives the directory a vote and a journal that begins at first with the entries.
func (d *Dir) finish(timeline string, first uint64, entries ...journal.Entry) error {
	if err := vote.Create(d.FS, d.Dir); err != nil {
		return err
	}
	if err := journal.Create(d.FS, d.path("journal"), first, entries, journal.Options{SegmentBytes: d.Options.Journal.SegmentBytes, TwinDir: d.journalTwins()}); err != nil {
		return err
	}
	return d.writeIdentity(Identity{Timeline: timeline})
}

// create makes a standalone world, or a blank directory that a cluster will fill.
func (d *Dir) create(blank bool) error {
	if err := d.begin(creating); err != nil {
		return err
	}
	if blank {
		return d.finish("", 1)
	}
	return d.finish(replay.NewTimeline(), 1, journal.Entry{Index: 1, Term: 1, Type: replay.TypeMembers, Data: standalone})
}

var standalone = raftconf.Members{raftconf.Standalone}.Encode()

// Open locks a data directory and reads its journal. It changes nothing.
func Open(opts Options) (*Dir, error) { return open(opts.withDefaults(), nil) }

func open(opts Options, create func(*Dir) error) (*Dir, error) {
	d, err := lock(opts)
	if err != nil {
		return nil, err
	}
	err = d.readIdentity()
	switch {
	case disk.IsDamage(err) && create == nil:
		d.identityDamage = err
		d.identity = Identity{}
		err = nil
	case disk.IsDamage(err):
		err = d.salvage(err)
	case !errors.Is(err, errNoWorld):
	case d.identity.Unfinished == restoring:
		err = fmt.Errorf("%s holds a recovery that was interrupted: run that worldctl recover again", d.Dir)
	case create == nil:
		err = fmt.Errorf("%s holds no world: check --data", d.Dir)
	default:
		err = create(d)
	}
	if err == nil {
		d.Ledger, err = replay.OpenLedger(d.FS, d.Dir)
	}
	if err == nil {
		opts.Journal.TwinDir = d.journalTwins()
		if room, err := retention.Measure(d.FS, d.Dir, 0); err == nil && opts.Journal.SegmentBytes == 0 {
			opts.Journal.SegmentBytes = room.SegmentBytes()
		}
		d.Journal, err = journal.Open(d.FS, d.path("journal"), opts.Journal)
	}
	if err != nil {
		return nil, errors.Join(err, d.lock.Close())
	}
	return d, nil
}

// salvage adds the next step to damage that leaves the world itself intact.
func (d *Dir) salvage(damage error) error {
	return fmt.Errorf("%w\nThe world does not depend on that file. To copy a single node's to a new directory: worldctl recover --from checkpoint --data %s --into NEW", damage, d.Dir)
}

// ownDamage returns the damage to the files that a start needs beside the world.
func (d *Dir) ownDamage() error {
	_, err := vote.Open(d.FS, d.Dir, nil)
	return cmp.Or(d.identityDamage, err)
}

// Close closes the journal and releases the lock.
func (d *Dir) Close() (err error) {
	if d.Journal != nil {
		err = d.Journal.Close()
	}
	return errors.Join(err, d.lock.Close())
}

// Start opens a data directory for the server. If it holds no world, Start makes one, or with
// blank leaves that to the cluster. Vet can refuse what was loaded, before anything is changed.
// The caller closes the store and then the directory.
func Start(opts Options, blank bool, vet func(Identity, *Loaded) error) (*Dir, *Loaded, error) {
	opts = opts.withDefaults()
	if err := disk.MkdirAll(opts.FS, opts.Dir); err != nil {
		return nil, nil, fmt.Errorf("make the data directory: %w", err)
	}
	d, err := open(opts, func(d *Dir) error {
		if err := vet(Identity{}, &Loaded{State: &replay.State{World: world.New()}}); err != nil {
			return err
		}
		vet = func(Identity, *Loaded) error { return nil }
		return d.create(blank)
	})
	if err != nil {
		return nil, nil, err
	}
	if err := d.ownDamage(); err != nil {
		return nil, nil, errors.Join(d.salvage(err), d.Close())
	}
	if d.MakeRoom != nil {
		d.MakeRoom(d)
	}
	l, err := d.load(plan{writeTo: &d.Shelf, checkBytes: startCheckBytes})
	if err != nil {
		return nil, nil, errors.Join(err, d.Close())
	}
	err = vet(d.identity, l)
	if err == nil {
		err = d.resume(l)
	}
	if err != nil {
		return nil, nil, errors.Join(err, l.Store.Close(), d.Close())
	}
	return d, l, nil
}

// resume makes what was loaded durable, and clears away what recovery could not use.
func (d *Dir) resume(l *Loaded) error {
	// This also gives the identity this release's format, so that an older release refuses the directory at once.
	found, err := d.MendIdentity()
	if err != nil {
		return err
	}
	l.Repaired = slices.Concat(l.Repaired, found.Repaired, d.Journal.Covered())
	if !l.staleLog {
		d.Journal.SetCommitted(l.State.Index)
	}
	if err := d.Journal.StartWriting(); err != nil {
		return err
	}
	if l.staleLog {
		if err := d.Journal.Reset(l.State.Index + 1); err != nil {
			return err
		}
	}
	for id := range l.Damaged {
		if err := d.Shelf.SetAside(id); err != nil {
			return err
		}
	}
	return errors.Join(d.Shelf.Sweep(), d.Ledger.Sweep())
}
