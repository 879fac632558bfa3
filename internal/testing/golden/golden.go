// Package golden compares a test's output with golden files, which pin a stored format.
package golden

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// Updating reports whether this run rewrites the golden files, which WORLDD_UPDATE_GOLDEN=1 asks for. A released
// format's files must never be rewritten.
func Updating() bool { return os.Getenv("WORLDD_UPDATE_GOLDEN") == "1" }

// Check fails the test unless got equals testdata/name.
func Check(t testing.TB, name string, got []byte) {
	t.Helper()
	CheckFile(t, filepath.Join("testdata", name), got)
}

// CheckFile is Check for a file outside testdata.
func CheckFile(t testing.TB, path string, got []byte) {
	t.Helper()
	if Updating() {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("the format of %s changed:\n got %.2000q\nwant %.2000q", path, got, want)
	}
}
