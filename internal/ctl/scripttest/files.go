package scripttest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/worlddb/worldd/internal/game/manifest"
)

const testSuffix = ".test.ts"

// testFile is a file of tests.
type testFile struct {
	path string // as the user knows it
	// project is the nearest directory, from the file's own upwards, that has a manifest.
	project string
	// inProject is the file's path from there, with forward slashes.
	inProject string
}

// findTestFiles returns each of the test files that some paths stand for, once.
func findTestFiles(paths []string) (files []testFile, err error) {
	var names []string
	for _, path := range paths {
		found, err := listTestFiles(path)
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		file, err := locate(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// listTestFiles returns the path of a test file, or the test files in and below a directory.
func listTestFiles(path string) (names []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if !strings.HasSuffix(path, testSuffix) {
			return nil, fmt.Errorf("%s is no test: the name of a test file ends in %s", path, testSuffix)
		}
		return []string{filepath.Clean(path)}, nil
	}

	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		isIgnored := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if isIgnored && entry.IsDir() {
			return fs.SkipDir
		}
		if !isIgnored && !entry.IsDir() && strings.HasSuffix(name, testSuffix) {
			names = append(names, filepath.Join(path, filepath.FromSlash(name)))
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		return nil, fmt.Errorf("there is no *%s in or below %s", testSuffix, path)
	}
	return names, err
}

// locate finds the project that a test file belongs to.
func locate(path string) (testFile, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return testFile{}, err
	}
	file := testFile{path: path, project: filepath.Dir(path), inProject: filepath.Base(path)}
	for dir := filepath.Dir(absolute); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, manifest.File)); err == nil {
			return file, nil
		}
		if dir == filepath.Dir(dir) {
			return file, fmt.Errorf("%s belongs to no project: there is no %s beside it or above it", path, manifest.File)
		}
		file.project = filepath.Join(file.project, "..")
		file.inProject = filepath.Base(dir) + "/" + file.inProject
	}
}

// source is a test's choice of the files that a world runs.
type source struct {
	Dir   string
	Files map[string]string
}

func (s source) in(project string) projectFiles {
	return projectFiles{dir: resolve(project, s.Dir), replaced: s.Files, unread: maps.Clone(s.Files)}
}

// projectFiles reads files by their paths from a manifest. Unlike those of os.DirFS, the paths may lead out of the
// directory, as they may for a server.
type projectFiles struct {
	dir      string
	replaced map[string]string
	// unread has those of replaced that have not been opened.
	unread map[string]string
}

// checkAllRead returns an error if nothing has used a replaced file, whose name is then likely to be misspelt.
func (p projectFiles) checkAllRead() error {
	if len(p.unread) > 0 {
		names := slices.Sorted(maps.Keys(p.unread))
		return fmt.Errorf("files has %.200q, which neither the manifest nor the rules use", names)
	}
	return nil
}

// Open implements fs.FS.
func (p projectFiles) Open(name string) (fs.File, error) {
	if text, isReplaced := p.replaced[name]; isReplaced {
		delete(p.unread, name)
		return fstest.MapFS{"text": {Data: []byte(text)}}.Open("text")
	}
	return os.Open(resolve(p.dir, name))
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}
