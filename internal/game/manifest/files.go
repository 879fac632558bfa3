package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/worlddb/worldd/internal/encoding/usertext"
	"github.com/worlddb/worldd/internal/game/tiled"
)

// source is one of a manifest's files.
type source struct {
	file string
	text []byte
}

// load reads a file, with those that it includes, and returns their tables as one.
func (r *reader) load(file string, data []byte) (doc map[string]any, err error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a manifest has at most %d bytes", file, MaxBytes)
	}
	text, err := usertext.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	doc = map[string]any{}
	if err := toml.Unmarshal(text, &doc); err != nil {
		return nil, syntaxError(file, text, err)
	}
	r.sources = append(r.sources, source{file, text})
	line, _ := lineOf(text, []string{"include"})
	fail := func(format string, args ...any) error {
		return fmt.Errorf(`%s:%d: "include": %s`, file, line, fmt.Sprintf(format, args...))
	}
	names, isList := doc["include"].([]any)
	if !isList && doc["include"] != nil {
		names = []any{doc["include"]}
	}
	delete(doc, "include")
	for _, named := range names {
		name, _ := named.(string)
		path := tiled.Beside(file, name)
		if name == "" {
			return nil, fail(`it is a list of files, as in: include = ["items.toml"]`)
		}
		if slices.ContainsFunc(r.sources, func(s source) bool { return s.file == path }) || len(r.sources) == maxFiles {
			return nil, fail("%s is read already, or is one of over %d files", path, maxFiles)
		}
		data, err := r.open(path)
		if pathErr, is := errors.AsType[*fs.PathError](err); is {
			err = pathErr.Err
		}
		if err != nil {
			return nil, fail("%s: %v", path, err)
		}
		more, err := r.load(path, data)
		if err != nil {
			return nil, err
		}
		r.merge(doc, more, nil)
	}
	return doc, nil
}

const maxFiles = 1000

func (r *reader) merge(into, more map[string]any, key []string) {
	for _, name := range slices.Sorted(maps.Keys(more)) {
		own, isTable := into[name].(map[string]any)
		other, alsoTable := more[name].(map[string]any)
		if path := append(slices.Clone(key), name); isTable && alsoTable {
			r.merge(own, other, path)
		} else if into[name] != nil {
			r.fail(path, "it is set in two files")
		} else {
			into[name] = more[name]
		}
	}
}

// locate returns the file and the line that set the most of a key. Of two, it is the later.
func (r *reader) locate(key []string) (file string, line int) {
	longest := -1
	for _, s := range r.sources {
		if at, shared := lineOf(s.text, key); shared > longest || shared == len(key) {
			file = s.file
			line = at
			longest = shared
		}
	}
	return file, line
}

// beside returns the path of a file that is named at a key.
func (r *reader) beside(key []string, name string) string {
	file, _ := r.locate(key)
	return tiled.Beside(file, name)
}
