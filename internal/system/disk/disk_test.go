package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// outrun is a file system on which another process takes each name first.
type outrun struct {
	OS
	other func(path string) error
}

func (o outrun) Mkdir(path string) error { return errors.Join(o.other(path), o.OS.Mkdir(path)) }

func TestMkdirAllTakesADirectoryThatAnotherHasJustMade(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "archive", "timeline")
	if err := MkdirAll(outrun{other: OS{}.Mkdir}, dir); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		t.Fatal(info, err)
	}
	for name, other := range map[string]func(string) error{
		"file":          func(path string) error { return os.WriteFile(path, nil, 0o600) },
		"dangling link": func(path string) error { return os.Symlink("nowhere", path) },
	} {
		if err := MkdirAll(outrun{other: other}, filepath.Join(dir, name)); !errors.Is(err, fs.ErrExist) {
			t.Errorf("a %s in its place: %v", name, err)
		}
	}
}
