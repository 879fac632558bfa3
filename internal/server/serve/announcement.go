package serve

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/internal/system/disk"
)

// announcement is the files by which worldctl finds the running server.
type announcement struct {
	dataDir string
	// files are names and contents. The URL is last, so that whoever finds it finds the others.
	files [3][2]string

	mu                  sync.Mutex
	isMade, isWithdrawn bool
}

func newAnnouncement(dataDir, token, instance, url string) *announcement {
	return &announcement{dataDir: dataDir, files: [3][2]string{{datadir.TokenFile, token}, {datadir.InstanceFile, instance}, {datadir.URLFile, url}}}
}

// mend writes each file that does not have its content. After the first time, that is damage.
func (a *announcement) mend() (found disk.Findings, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, file := range a.files {
		path := filepath.Join(a.dataDir, file[0])
		want := file[1] + "\n"
		if got, _ := os.ReadFile(path); string(got) == want || a.isWithdrawn {
			continue
		}
		if err := disk.Replace(disk.OS{}, path, []byte(want)); err != nil {
			return found, err
		}
		if a.isMade {
			found.Repaired = append(found.Repaired, disk.Damaged(path, "it is missing or has changed"))
		}
	}
	a.isMade = true
	return found, nil
}

// withdraw tells worldctl that the server has stopped.
func (a *announcement) withdraw() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.isWithdrawn = true
	_ = os.Remove(filepath.Join(a.dataDir, datadir.URLFile)) // worldctl also notices a stale one
}
