package serve

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/worlddb/worldd/internal/system/datadir"
)

func TestAnnouncementIsWrittenAgainUntilTheServerStops(t *testing.T) {
	a := newAnnouncement(t.TempDir(), "token", "instance", "http://host")
	path := filepath.Join(a.dataDir, datadir.URLFile)
	expect := func(repairs int, url string) {
		t.Helper()
		found, err := a.repair()
		if got, _ := os.ReadFile(path); err != nil || len(found.Repaired) != repairs || string(got) != url {
			t.Fatalf("%+v, %v; the file has %q", found, err, got)
		}
	}
	expect(0, "http://host\n")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expect(1, "http://host\n")
	a.withdraw()
	expect(0, "")
}
