package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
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

// Options say where a data directory is, and who is notified of the work on it.
type Options struct {
	Dir     string
	FS      disk.FS // the real file system by default
	Logger  *slog.Logger
	Journal journal.Options
	// OnDamage, if set, is called when the checkpoint in use turns out to be damaged after it has been loaded.
	OnDamage func(error)
	// MakeRoom, if set, may delete old files from the directory that Start has opened, before anything is written there.
	MakeRoom func(*Dir)
	// Progress, if set, is called as the work advances. The total is 0 for a stage whose length is not known.
	Progress func(stage string, done, total int64)
	// Vault, if set, fills in the sleepers' blobs that have left the data directory. Replay never needs it. An audit of
	// those blobs does, and so does Request.Into.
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
	Checkpoints  snapshot.Checkpoints
	Journal      *journal.Journal
	HistoryFiles *replay.HistoryFiles

	identityMu sync.Mutex
	identity   Identity
	// identityDamage is set if the identity could not be read. The directory is then read as a single node's.
	identityDamage error
	lock           io.Closer
}

var (
	errNoWorld = errors.New("holds no world")
	errInUse   = errors.New("in use by a running worldd or worldctl")
)

// lockDir takes a data directory's lock, and reads nothing in it.
func lockDir(opts Options) (*Dir, error) {
	d := &Dir{Options: opts, Checkpoints: snapshot.Checkpoints{FS: opts.FS, DataDir: opts.Dir}}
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

// CheckFree returns an error if another process holds a data directory's lock. It ignores any other failure to take the
// lock.
func CheckFree(dir string) error {
	d, err := lockDir(Options{Dir: dir}.withDefaults())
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

// beginFilling marks the directory as unfinished, and empties it for work that finishFilling completes.
func (d *Dir) beginFilling(work string) error {
	if err := d.writeIdentity(Identity{Unfinished: work}); err != nil {
		return err
	}
	return d.clear()
}

// clear durably removes the worldFiles.
func (d *Dir) clear() error {
	for _, name := range worldFiles {
		if err := disk.RemoveAll(d.FS, d.path(name)); err != nil {
			return err
		}
	}
	return d.FS.SyncDir(d.Dir)
}

// finishFilling gives the directory a vote and a journal whose first index is first. It then writes the identity, which
// makes the directory count as a world.
func (d *Dir) finishFilling(timeline string, first uint64, entries ...journal.Entry) error {
	if err := vote.Create(d.FS, d.Dir); err != nil {
		return err
	}
	opts := journal.Options{SegmentBytes: d.Options.Journal.SegmentBytes, TwinDir: d.journalTwins()}
	if err := journal.Create(d.FS, d.path("journal"), first, entries, opts); err != nil {
		return err
	}
	return d.writeIdentity(Identity{Timeline: timeline})
}

// standaloneMembers is the encoded configuration of a world that is not in a cluster.
var standaloneMembers = raftconf.Members{raftconf.Standalone}.Encode()

// Open locks a data directory and reads its journal. It changes nothing.
func Open(opts Options) (*Dir, error) { return open(opts.withDefaults(), nil) }

// open locks a data directory and opens its files. If the directory holds no world, it calls create, or fails if create
// is nil.
func open(opts Options, create func(*Dir) error) (*Dir, error) {
	d, err := lockDir(opts)
	if err != nil {
		return nil, err
	}
	if err := d.identify(create); err != nil {
		return nil, errors.Join(err, d.lock.Close())
	}
	if err := d.openHistory(opts.Journal); err != nil {
		return nil, errors.Join(err, d.lock.Close())
	}
	return d, nil
}

// identify reads the identity, or calls create if the directory holds no world. Only the server passes create, and only
// the server is stopped by a damaged identity.
func (d *Dir) identify(create func(*Dir) error) error {
	err := d.readIdentity()
	switch {
	case disk.IsDamage(err) && create == nil:
		d.identityDamage = err
		d.identity = Identity{}
		return nil
	case disk.IsDamage(err):
		return d.withSalvageAdvice(err)
	case !errors.Is(err, errNoWorld):
		return err
	case d.identity.Unfinished == workRestore:
		return fmt.Errorf("%s holds a recovery that was interrupted: run that worldctl recover again", d.Dir)
	case create == nil:
		return fmt.Errorf("%s holds no world: check --data", d.Dir)
	default:
		return create(d)
	}
}

// openHistory opens the history files and the journal.
func (d *Dir) openHistory(opts journal.Options) (err error) {
	d.HistoryFiles, err = replay.OpenHistoryFiles(d.FS, d.Dir)
	if err != nil {
		return err
	}
	opts.TwinDir = d.journalTwins()
	if room, err := retention.Measure(d.FS, d.Dir, 0); err == nil && opts.SegmentBytes == 0 {
		opts.SegmentBytes = room.SegmentBytes()
	}
	d.Journal, err = journal.Open(d.FS, d.path("journal"), opts)
	return err
}

// withSalvageAdvice adds the operator's next step to damage that leaves the world itself intact.
func (d *Dir) withSalvageAdvice(damage error) error {
	return fmt.Errorf("%w\nThe world does not depend on that file. To copy a single node's to a new directory: "+
		"worldctl recover --from checkpoint --data %s --into NEW", damage, d.Dir)
}

// identityOrVoteDamage returns the damage to the two files that a start needs and the world does not depend on.
func (d *Dir) identityOrVoteDamage() error {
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
