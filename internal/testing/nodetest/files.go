package nodetest

import (
	"bufio"
	"io"
	"maps"
	"path/filepath"
	"testing"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Files returns the contents of every file under a directory, by path.
func Files(t testing.TB, d disk.FS, dir string) map[string][]byte {
	found := map[string][]byte{}
	names, err := d.List(dir)
	Must(t, err)
	for _, name := range names {
		path := filepath.Join(dir, name)
		// Errors are ignored, since a running node may have removed the file.
		if info, err := d.Stat(path); err == nil && info.IsDir() {
			maps.Copy(found, Files(t, d, path))
		} else if data, err := disk.ReadFile(d, path); err == nil {
			found[path] = data
		}
	}
	return found
}

// MustBackUp writes a backup of the node to path, and syncs it.
func (n *Node) MustBackUp(d disk.FS, path string) {
	n.t.Helper()
	f, err := d.Create(path)
	Must(n.t, err)
	out := bufio.NewWriter(io.NewOffsetWriter(f, 0))
	Must(n.t, n.Backup(n.t.Context(), out, false))
	Must(n.t, out.Flush())
	Must(n.t, f.Sync())
	Must(n.t, f.Close())
	Must(n.t, d.SyncDir(filepath.Dir(path)))
}
