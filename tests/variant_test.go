package tests

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// patch changes the source for one build, so that the product needs no switch for a fault.
type patch struct{ file, old, new string }

// volatileCache keeps each write in the process until it is synced, so that SIGKILL is a power loss.
var volatileCache = []patch{
	{
		"internal/system/disk/os.go",
		"return osFile{f}, nil",
		`if filepath.Base(filepath.Dir(filepath.Dir(path))) == TwinDir {
		return osFile{f}, nil // a journal's twin has only synced records, and is synced through another handle
	}
	return &volatile{File: osFile{f}}, nil`,
	},
	{"internal/system/disk/os.go", `"os"`, `"os"; "path/filepath"`},
	{"internal/system/disk/os.go", "type osFile struct", `
type volatile struct {
	File
	data    [][]byte
	offsets []int64
}

func (v *volatile) WriteAt(p []byte, off int64) (int, error) {
	v.data, v.offsets = append(v.data, append([]byte(nil), p...)), append(v.offsets, off)
	return len(p), nil
}

func (v *volatile) Sync() error {
	for i, p := range v.data {
		if _, err := v.File.WriteAt(p, v.offsets[i]); err != nil {
			return err
		}
	}
	v.data, v.offsets = nil, nil
	return v.File.Sync()
}

type osFile struct`},
}

// droppedBatches loses a proposal now and then, and says so late, while the next ones
// commit. Raft does that in a leadership transfer that fails, too rarely to wait for.
var droppedBatches = []patch{{"internal/commit/node/raft.go", "	// The queue has room", `
	if entry[1] == 2 && time.Now().UnixMicro()%100 == 0 {
		return func() (engine.Applied, error) {
			time.Sleep(20 * time.Millisecond)
			return engine.Applied{}, raft.ErrLeadershipTransferInProgress
		}
	}
	// The queue has room`}}

// noAcceptRule accepts every batch. It also removes the check of seqs, which would stop the node at once.
var noAcceptRule = []patch{
	{"replay/position.go", "return b.Epoch == p.Epoch &&", "return true || b.Epoch == p.Epoch &&"},
	{"replay/position.go", "if err == nil && s.World.Seq() != s.Seq {", "if s.Seq = s.World.Seq(); false {"},
}

func buildVariant(t *testing.T, patches ...patch) harness.Binaries {
	if testing.Short() {
		t.Skip("-short leaves out the tests that build a server of their own")
	}
	dir := t.TempDir()
	overlay := map[string]string{}
	for _, p := range patches {
		source, err := filepath.Abs(filepath.Join("..", p.file))
		must(t, err)
		text, err := os.ReadFile(cmp.Or(overlay[source], source))
		must(t, err)
		if strings.Count(string(text), p.old) != 1 {
			t.Fatalf("%s does not have %q once", p.file, p.old)
		}
		overlay[source] = filepath.Join(dir, strings.ReplaceAll(p.file, "/", "_"))
		must(t, os.WriteFile(overlay[source], []byte(strings.Replace(string(text), p.old, p.new, 1)), 0o600))
	}
	index, err := json.Marshal(map[string]any{"Replace": overlay})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), index, 0o600))
	variant, err := harness.Build(dir, append(buildFlags(), "-overlay", filepath.Join(dir, "overlay.json"))...)
	must(t, err)
	return variant
}
