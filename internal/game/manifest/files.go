package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/worlddb/worldd/internal/encoding/usertext"
	"github.com/worlddb/worldd/internal/game/tiled"
)

// maxFiles bounds the number of files in a manifest, counting those that it includes.
const maxFiles = 1000

// source is one of a manifest's files. Its text is kept so that an error can name a line.
type source struct {
	file string
	text []byte
}

// load parses a file and the files that it includes, and returns their tables merged into one.
func (r *reader) load(file string, data []byte) (map[string]any, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a manifest has at most %d bytes", file, MaxBytes)
	}
	text, err := usertext.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	doc := map[string]any{}
	if err := toml.Unmarshal(text, &doc); err != nil {
		return nil, syntaxError(file, text, err)
	}

	src := source{file: file, text: text}
	r.sources = append(r.sources, src)
	if err := r.loadIncludes(src, doc); err != nil {
		return nil, err
	}
	return doc, nil
}

// loadIncludes replaces the include key of a parsed file with the contents of the files that the key names.
func (r *reader) loadIncludes(src source, doc map[string]any) error {
	line, _ := lineOf(src.text, []string{"include"})
	includeError := func(format string, args ...any) error {
		return fmt.Errorf(`%s:%d: "include": %s`, src.file, line, fmt.Sprintf(format, args...))
	}
	includes, isList := doc["include"].([]any)
	if !isList && doc["include"] != nil {
		includes = []any{doc["include"]}
	}
	delete(doc, "include")

	for _, include := range includes {
		name, _ := include.(string)
		if name == "" {
			return includeError(`it is a list of files, as in: include = ["items.toml"]`)
		}
		path := tiled.ResolvePath(src.file, name)
		alreadyRead := slices.ContainsFunc(r.sources, func(s source) bool { return s.file == path })
		if alreadyRead || len(r.sources) == maxFiles {
			return includeError("%s is read already, or is one of over %d files", path, maxFiles)
		}

		data, err := r.open(path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // the message has the path already
		}
		if err != nil {
			return includeError("%s: %v", path, err)
		}
		included, err := r.load(path, data)
		if err != nil {
			return err
		}
		r.merge(doc, included, nil)
	}
	return nil
}

// merge adds the table from to the table into, both of which are at key. A value that both of them set is an error.
func (r *reader) merge(into, from map[string]any, key []string) {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		path := append(slices.Clone(key), name)
		intoTable, intoIsTable := into[name].(map[string]any)
		fromTable, fromIsTable := from[name].(map[string]any)
		switch {
		case intoIsTable && fromIsTable:
			r.merge(intoTable, fromTable, path)
		case into[name] != nil:
			r.fail(path, "it is set in two files")
		default:
			into[name] = from[name]
		}
	}
}

// syntaxError rewords an error of the TOML parser, and adds the number and the text of the line if they are known.
func syntaxError(file string, text []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if bytes.IndexByte(text, 0) >= 0 {
		message += " (the file looks like UTF-16 without a byte order mark: save it as UTF-8)"
	}
	decodeErr, hasPosition := errors.AsType[*toml.DecodeError](err)
	if !hasPosition {
		return fmt.Errorf("%s: %s", file, message)
	}

	line, _ := decodeErr.Position()
	lines := bytes.Split(text, []byte("\n"))
	index := min(max(line, 1), len(lines)) - 1
	return fmt.Errorf("%s:%d: %s, in %.80q", file, line, message, bytes.TrimSpace(lines[index]))
}

// resolvePath returns the path of a file that is named at key, relative to the manifest file that sets the key.
func (r *reader) resolvePath(key []string, name string) string {
	file, _ := r.locate(key)
	return tiled.ResolvePath(file, name)
}

// locate returns the file and the line that set the longest prefix of key. If several files set the whole key, it
// returns the last of them.
func (r *reader) locate(key []string) (file string, line int) {
	longest := -1
	for _, src := range r.sources {
		if at, matched := lineOf(src.text, key); matched > longest || matched == len(key) {
			file = src.file
			line = at
			longest = matched
		}
	}
	return file, line
}

// lineOf returns the first line of a file that sets the longest prefix of key, and the number of parts in that prefix.
func lineOf(text []byte, key []string) (line, longest int) {
	var parser unstable.Parser
	parser.Reset(text)
	line = 1
	var table []string // the path of the last table header
	for parser.NextExpression() {
		expression := parser.Expression()
		isHeader := expression.Kind != unstable.KeyValue
		var path []string
		if !isHeader {
			path = slices.Clone(table)
		}
		var lastPart unstable.Range
		for parts := expression.Key(); parts.Next(); {
			path = append(path, string(parts.Node().Data))
			lastPart = parts.Node().Raw
		}
		if isHeader {
			table = path
		}

		matched := 0
		for matched < min(len(path), len(key)) && path[matched] == key[matched] {
			matched++
		}
		if matched > longest {
			line = parser.Shape(lastPart).Start.Line
			longest = matched
		}
	}
	return line, longest
}
