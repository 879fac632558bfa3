package nodetest

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"testing"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Files returns the contents of those under a directory, by path.
func Files(t testing.TB, d disk.FS, dir string) map[string][]byte {
	found := map[string][]byte{}
	names, err := d.List(dir)
	Must(t, err)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := d.Stat(path); err == nil && info.IsDir() { // a running node may have removed it
			maps.Copy(found, Files(t, d, path))
		} else if data, err := disk.ReadFile(d, path); err == nil {
			found[path] = data
		}
	}
	return found
}

// MustBackUp durably writes a backup.
func (n *Node) MustBackUp(d disk.FS, path string) {
	n.t.Helper()
	f, err := d.Create(path)
	Must(n.t, err)
	out := bufio.NewWriter(io.NewOffsetWriter(f, 0))
	Must(n.t, cmp.Or(n.Backup(n.t.Context(), out, false), out.Flush(), f.Sync(), f.Close(), d.SyncDir(filepath.Dir(path))))
}
