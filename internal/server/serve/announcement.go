package serve

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/internal/system/disk"
)

// announcement maintains the files in the data directory by which worldctl finds the running server.
type announcement struct {
	dataDir string
	files   []announcedFile

	mu          sync.Mutex
	isWritten   bool
	isWithdrawn bool
}

// announcedFile is a file of one line.
type announcedFile struct{ name, line string }

func newAnnouncement(dataDir, token, instance, url string) *announcement {
	return &announcement{dataDir: dataDir, files: []announcedFile{
		{datadir.TokenFile, token},
		{datadir.InstanceFile, instance},
		{datadir.URLFile, url}, // last, so that whoever finds the URL also finds the other files
	}}
}

// repair writes each file that is missing or has the wrong content. After the first call, it reports such a file as
// damage that it has repaired.
func (a *announcement) repair() (findings disk.Findings, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.isWithdrawn {
		return findings, nil
	}
	for _, file := range a.files {
		path := filepath.Join(a.dataDir, file.name)
		want := file.line + "\n"
		if got, _ := os.ReadFile(path); string(got) == want {
			continue
		}
		if err := disk.Replace(disk.OS{}, path, []byte(want)); err != nil {
			return findings, err
		}
		if a.isWritten {
			findings.Repaired = append(findings.Repaired, disk.Damaged(path, "it is missing or has changed"))
		}
	}
	a.isWritten = true
	return findings, nil
}

// withdraw removes the URL's file, which tells worldctl that the server has stopped.
func (a *announcement) withdraw() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.isWithdrawn = true
	_ = os.Remove(filepath.Join(a.dataDir, datadir.URLFile)) // worldctl also copes with a stale file
}
