package manifest

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/worlddb/worldd/world"
)

// Gather calls read for a manifest, and sets the catalog's Files to all that it has opened. read sees every name as
// relative to the manifest's folder, so the files can be read again on another machine. The errors name the files as
// the caller knows them.
func Gather(open Open, file string, read func(Open, string) (world.Catalog, error)) (world.Catalog, error) {
	folder, name := path.Split(file)
	files := &world.Files{Manifest: name, Data: map[string][]byte{}}
	asked := map[string][]byte{} // an error may be about a file that is missing
	record := func(name string) ([]byte, error) {
		if data, known := files.Data[name]; known {
			return data, nil // so that a file which is saved meanwhile cannot be read in two forms
		}
		asked[name] = nil
		data, err := open(inFolder(folder, name))
		if err == nil {
			files.Data[name] = data
		}
		return data, err
	}
	catalog, err := read(record, name)
	catalog.Files = files
	if err != nil && folder != "" {
		err = errors.New(Relocate(err.Error(), file, asked))
	}
	return catalog, err
}

func inFolder(folder, name string) string {
	if folder == "" || path.IsAbs(name) {
		return name
	}
	return path.Join(folder, name)
}

// Relocate rewrites a message about the files that were gathered from a manifest. Where a line begins with a file's
// name, it puts the manifest's folder before that.
func Relocate(message, file string, files map[string][]byte) string {
	folder, _ := path.Split(file)
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		name, rest, hasColon := strings.Cut(line, ":")
		if _, known := files[name]; known && hasColon {
			lines[i] = inFolder(folder, name) + ":" + rest
		}
	}
	return strings.Join(lines, "\n")
}

// FromFiles returns an Open that reads the files of a deployment.
func FromFiles(files *world.Files) Open {
	return func(name string) ([]byte, error) {
		data, found := files.Data[name]
		if !found {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		return data, nil
	}
}
