package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/world"
)

const (
	// BlobsPath is where another node asks for the blobs that this node's archive has.
	BlobsPath = "/blobs"
	// maxBlobsRequestBytes is above the names of a page of sleepers.
	maxBlobsRequestBytes = 4 << 20
	// maxArchiveCalls bounds the threads that an archive which hangs can hold.
	maxArchiveCalls = 1024
)

var errArchiveBusy = errors.New("too many reads of the archive are waiting")

// archivedBlobs returns the blob store of this node's archive, or nil if it has none.
func (n *Node) archivedBlobs() *backup.Blobs {
	if n.archiver == nil {
		return nil
	}
	if n.blobs.archive.Load() == nil {
		at, _ := n.Committed.Position()
		if at.Timeline == "" {
			return nil
		}
		n.blobs.archive.CompareAndSwap(nil, n.archiver.Blobs(at.Timeline))
	}
	return n.blobs.archive.Load()
}

// FetchSpare fills in the blobs that the sleepers lack from their second copy: this node's archive, or else another member's.
// It fails only if it could not look in time.
func (n *Node) FetchSpare(ctx context.Context, sleepers []*world.Sleeper) error {
	err := n.fetchArchived(ctx, sleepers)
	n.fetchFromPeers(ctx, sleepers)
	switch {
	case len(world.WithoutBlobs(sleepers)) == 0:
		return nil
	case errors.Is(err, errArchiveBusy):
		return err
	}
	return ctx.Err() // the background check reports an archive's faults
}

// spareStore is the second copies, as a store behind a gate.
type spareStore struct{ *Node }

func (s spareStore) Fetch(ctx context.Context, sleepers []*world.Sleeper) error {
	return s.FetchSpare(ctx, sleepers)
}

func (n *Node) spareGate() *vault.Gate {
	n.blobs.spareOnce.Do(func() { n.blobs.spareGate = vault.NewGate(spareStore{n}) })
	return n.blobs.spareGate
}

// onArchive runs work on the archive's disk. It returns when ctx ends, even if that disk hangs, and then reports that the work is not done.
func (n *Node) onArchive(ctx context.Context, work func() error) (done bool, _ error) {
	if n.blobs.archiveCalls.Add(1) > maxArchiveCalls {
		n.blobs.archiveCalls.Add(-1)
		return false, errArchiveBusy
	}
	result := make(chan error, 1)
	go func() {
		defer n.blobs.archiveCalls.Add(-1)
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
func (n *Node) fetchArchived(ctx context.Context, sleepers []*world.Sleeper) error {
	store := n.archivedBlobs()
	lacking := world.WithoutBlobs(sleepers)
	if store == nil || len(lacking) == 0 {
		return nil
	}
	found := world.Blobless(lacking)
	done, err := n.onArchive(ctx, func() error { return store.Fetch(found) })
	if done {
		for i, s := range found {
			offerBlob(lacking[i], s.Blob)
		}
	}
	return err
}

func (n *Node) putInArchive(ctx context.Context, sleepers []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(ctx, putTimeout)
	defer cancel()
	_, err := n.onArchive(ctx, func() error { return n.archivedBlobs().Put(sleepers) })
	if err != nil {
		return fmt.Errorf("store blobs in the archive: %w", err)
	}
	return nil
}

// offerBlob gives a sleeper a blob, if that is the one that it went to sleep with.
func offerBlob(s *world.Sleeper, blob []byte) {
	if blob != nil && world.NewSleeper(s.Account, s.Seq, blob).SameBlob(s) {
		s.Blob = blob
	}
}

// fetchFromPeers asks the other members' archives side by side, so that one which hangs hides none of the others.
func (n *Node) fetchFromPeers(ctx context.Context, sleepers []*world.Sleeper) {
	if n.network == nil {
		return
	}
	peers := slices.DeleteFunc(n.members(), func(m cluster.Member) bool { return m.ID == n.id })
	for page := range slices.Chunk(world.WithoutBlobs(sleepers), world.PageSleepers) {
		n.fetchPageFromPeers(ctx, peers, page)
	}
}

func (n *Node) fetchPageFromPeers(ctx context.Context, peers cluster.Members, page []*world.Sleeper) {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithTimeout(ctx, vault.FetchTimeout)
	defer cancel()
	request, _ := json.Marshal(world.Blobless(page)) // plain values cannot fail
	answers := make(chan [][]byte, len(peers))
	for _, m := range peers {
		calls.Go(func() { answers <- n.askForBlobs(ctx, m, string(request)) })
	}
	for range peers {
		blobs := <-answers
		for i := range min(len(blobs), len(page)) {
			offerBlob(page[i], blobs[i])
		}
		if len(world.WithoutBlobs(page)) == 0 {
			return
		}
	}
}

// askForBlobs returns a member's reply. One that does not answer has nothing.
func (n *Node) askForBlobs(ctx context.Context, m cluster.Member, request string) [][]byte {
	reply, err := n.network.Post(ctx, m, BlobsPath, request)
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	var blobs [][]byte
	if reply.StatusCode != http.StatusOK || json.NewDecoder(reply.Body).Decode(&blobs) != nil {
		return nil
	}
	return blobs
}

// ServeBlobs answers another node's request at BlobsPath. The reply has a blob, or null, for each sleeper of the request.
func (n *Node) ServeBlobs(w http.ResponseWriter, r *http.Request) {
	var sleepers []*world.Sleeper
	err := json.NewDecoder(io.LimitReader(r.Body, maxBlobsRequestBytes)).Decode(&sleepers)
	if err != nil || len(sleepers) > world.PageSleepers || slices.Contains(sleepers, nil) {
		http.Error(w, "the request is not a page of hibernated accounts", http.StatusBadRequest)
		return
	}
	_ = n.fetchArchived(r.Context(), sleepers) // the background check reports an archive's faults
	blobs := make([][]byte, len(sleepers))
	for i, s := range sleepers {
		blobs[i] = s.Blob
	}
	_ = json.NewEncoder(w).Encode(blobs) // the caller has gone
}
