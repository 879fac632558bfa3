package blobs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/world"
)

const (
	// Path is where another node asks for the blobs that this node's archive has.
	Path = "/blobs"
	// maxBlobsRequestBytes is more than a request for a page of sleepers can need.
	maxBlobsRequestBytes = 4 << 20
	// maxArchiveCalls bounds the threads that can be stuck on an archive that hangs.
	maxArchiveCalls = 1024
)

var errArchiveBusy = errors.New("too many reads of the archive are waiting")

// archivedBlobs returns the blob store of this node's archive. It returns nil if the node has no archive, or the world
// has no timeline yet.
func (k *Keeper) archivedBlobs() *backup.Blobs {
	if k.archiver == nil {
		return nil
	}
	if k.archive.Load() == nil {
		at, _ := k.Committed.Position()
		if at.Timeline == "" {
			return nil
		}
		k.archive.CompareAndSwap(nil, k.archiver.Blobs(at.Timeline))
	}
	return k.archive.Load()
}

// FetchSpare fills in the blobs that the sleepers lack from their second copy: this node's archive, or else another
// member's. It fails only if it could not look in time.
func (k *Keeper) FetchSpare(ctx context.Context, sleepers []*world.Sleeper) error {
	err := k.fetchArchived(ctx, sleepers)
	k.fetchFromPeers(ctx, sleepers)
	switch {
	case len(world.LackingBlobs(sleepers)) == 0:
		return nil
	case errors.Is(err, errArchiveBusy):
		return err
	}
	return ctx.Err() // the background check reports an archive's faults
}

// spareStore presents the archives as a store that a vault.Gate can fetch from.
type spareStore struct{ *Keeper }

// Fetch fills in blobs for the gate.
func (s spareStore) Fetch(ctx context.Context, sleepers []*world.Sleeper) error {
	return s.FetchSpare(ctx, sleepers)
}

// onArchive runs work that uses the archive's disk. It returns when ctx ends even if that disk hangs, and then reports
// that the work is not done.
func (k *Keeper) onArchive(ctx context.Context, work func() error) (done bool, _ error) {
	if calls := k.archiveCalls.Add(1); calls > maxArchiveCalls {
		k.archiveCalls.Add(-1)
		return false, errArchiveBusy
	}
	result := make(chan error, 1)
	go func() {
		defer k.archiveCalls.Add(-1)
		result <- work()
	}()
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case err := <-result:
		return true, err
	}
}

// fetchArchived fills in the blobs that the sleepers lack and this node's archive has.
func (k *Keeper) fetchArchived(ctx context.Context, sleepers []*world.Sleeper) error {
	store := k.archivedBlobs()
	lacking := world.LackingBlobs(sleepers)
	if store == nil || len(lacking) == 0 {
		return nil
	}
	found := world.CopiesWithoutBlobs(lacking)
	done, err := k.onArchive(ctx, func() error { return store.Fetch(found) })
	if done {
		for i, s := range found {
			offerBlob(lacking[i], s.Blob)
		}
	}
	return err
}

// offerBlob gives a sleeper a blob, if that is the blob with which the account hibernated.
func offerBlob(s *world.Sleeper, blob []byte) {
	if blob != nil && world.NewSleeper(s.Account, s.Seq, blob).SameBlob(s) {
		s.Blob = blob
	}
}

// fetchFromPeers fills in the blobs that the sleepers lack from the other members' archives.
func (k *Keeper) fetchFromPeers(ctx context.Context, sleepers []*world.Sleeper) {
	if k.group.Network() == nil {
		return
	}
	peers := slices.DeleteFunc(k.group.List(), func(m raftconf.Member) bool { return m.ID == k.group.ID() })
	for page := range slices.Chunk(world.LackingBlobs(sleepers), world.PageSleepers) {
		k.fetchPageFromPeers(ctx, peers, page)
	}
}

// fetchPageFromPeers asks all the peers at once, so that one that hangs does not hide the others. It returns as soon as
// the page is complete.
func (k *Keeper) fetchPageFromPeers(ctx context.Context, peers raftconf.Members, page []*world.Sleeper) {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithTimeout(ctx, vault.FetchTimeout)
	defer cancel()
	request, _ := json.Marshal(world.CopiesWithoutBlobs(page)) // plain values cannot fail
	answers := make(chan [][]byte, len(peers))
	for _, m := range peers {
		calls.Go(func() { answers <- k.askForBlobs(ctx, m, string(request)) })
	}
	for range peers {
		blobs := <-answers
		for i := range min(len(blobs), len(page)) {
			offerBlob(page[i], blobs[i])
		}
		if len(world.LackingBlobs(page)) == 0 {
			return
		}
	}
}

// askForBlobs returns a member's reply to a request at Path, or nil if the member does not answer.
func (k *Keeper) askForBlobs(ctx context.Context, m raftconf.Member, request string) [][]byte {
	reply, err := k.group.Network().Post(ctx, m, Path, request)
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil
	}
	var blobs [][]byte
	if err := json.NewDecoder(reply.Body).Decode(&blobs); err != nil {
		return nil
	}
	return blobs
}

// ServeHTTP answers another node's request at Path. The reply has a blob, or null, for each sleeper of the request.
func (k *Keeper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var sleepers []*world.Sleeper
	err := json.NewDecoder(io.LimitReader(r.Body, maxBlobsRequestBytes)).Decode(&sleepers)
	if err != nil || len(sleepers) > world.PageSleepers || slices.Contains(sleepers, nil) {
		http.Error(w, "the request is not a page of hibernated accounts", http.StatusBadRequest)
		return
	}
	_ = k.fetchArchived(r.Context(), sleepers) // the background check reports an archive's faults
	blobs := make([][]byte, len(sleepers))
	for i, s := range sleepers {
		blobs[i] = s.Blob
	}
	_ = json.NewEncoder(w).Encode(blobs) // an error means that the caller has gone
}

// NoteBackup records a backup in the archive, if the node has one. It does not wait long for an archive that hangs.
func (k *Keeper) NoteBackup(ctx context.Context, at replay.Position) error {
	if k.archiver == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, vault.FetchTimeout)
	defer cancel()
	_, err := k.onArchive(ctx, func() error { return k.archiver.NoteBackup(at) })
	return err
}
