package bindings

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/ctl/cli"
)

const (
	// maxFileBytes bounds the file that bindings replace, or are compared with.
	maxFileBytes = 256 << 20
	// markerBytes is how far into a generated file its marker ends, at the latest.
	markerBytes = 100
)

// File returns the file that a path stands for: the path itself if it has the language's extension, and otherwise the
// default file in that directory.
func (l Language) File(path string) string {
	if filepath.Ext(path) == filepath.Ext(l.DefaultFile) {
		return path
	}
	return filepath.Join(path, l.DefaultFile)
}

// DefaultPackage returns the package for a file of bindings. In Go that is the package of the files beside it, or else
// is named after its directory.
func DefaultPackage(file string) string {
	if filepath.Ext(file) != ".go" {
		return "Game"
	}
	dir, _ := filepath.Abs(filepath.Dir(file))
	entries, _ := os.ReadDir(dir) // it need not exist yet
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || name == filepath.Base(file) {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.PackageClauseOnly)
		if err == nil {
			return parsed.Name.Name
		}
	}
	if name := strings.ToLower(style(nil).identifier(filepath.Base(dir))); token.IsIdentifier(name) {
		return name
	}
	return "game"
}

// IsCurrent reports whether a file has this code already. It returns an error if the file is not one of bindings.
func IsCurrent(file string, code []byte) (bool, error) {
	existing, err := cli.ReadFile(file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if !bytes.Contains(existing[:min(len(existing), markerBytes)], []byte(marker)) {
		return false, fmt.Errorf("%s is there already, and worldctl generate did not write it: give another --out", file)
	}
	// Git may have given the file Windows' line endings.
	return bytes.Equal(bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n")), code), nil
}

// Save writes a file whole or not at all. It follows a symbolic link. Call IsCurrent first, since Save overwrites.
func Save(file string, code []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(file), ".bindings-*")
	if err != nil {
		return err
	}
	_, err = partial.Write(code)
	err = errors.Join(err, partial.Chmod(0o644), partial.Close())
	if err == nil {
		err = os.Rename(partial.Name(), file)
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return nil
}
