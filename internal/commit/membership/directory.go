package membership

import (
	"context"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Directory returns the id of the data directory, by which Postgres can tell it from a copy. It returns nil if the disk
// does not answer.
func (g *Group) Directory() *disk.DirID {
	// The first result is kept, since the path may lead elsewhere later.
	if known := g.directory.Load(); known != nil {
		return known
	}
	id, err := disk.Identify(g.Dir.FS, g.Dir.Dir)
	if err != nil {
		return nil
	}
	g.directory.Store(&id)
	return &id
}

// MemberDirectories returns the ids of the data directories of the members that answer.
func (g *Group) MemberDirectories(ctx context.Context) []disk.DirID {
	members, _ := g.ProbeMembers(ctx) // a single node has none
	var ids []disk.DirID
	for _, m := range members {
		if m.Answer.Err == nil && m.Answer.Directory != nil {
			ids = append(ids, *m.Answer.Directory)
		}
	}
	return ids
}
