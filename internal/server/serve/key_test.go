package serve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/system/disk"
)

func TestOwnKeyIsRepairedButCanBeReplaced(t *testing.T) {
	const original = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567ABCDEFGHIJKLMNOPQRST\n"
	const replacement = "another secret of thirty-two bytes or more\n"
	for content, want := range map[string]string{
		strings.Replace(original, "K", "J", 1): original,
		original[:10]:                          original,
		strings.Repeat("\x00", len(original)):  original,
		replacement:                            replacement,
	} {
		key := ownKey{dataDir: t.TempDir()}
		if err := os.Mkdir(filepath.Dir(key.twinPath()), 0o700); err != nil {
			t.Fatal(err)
		}
		var found disk.Findings
		for _, text := range []string{original, content} {
			err := os.WriteFile(key.path(), []byte(text), 0o600)
			if err == nil {
				found, err = key.repair()
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(key.path()); string(got) != want || (len(found.Repaired) > 0) != (want == original) {
			t.Errorf("%q became %q, with %+v", content, got, found)
		}
	}
}
