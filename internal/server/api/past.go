package api

import (
	"maps"
	"net/http"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/history"
)

// getAccountAt answers GET /v1/accounts/ID?at=TIME.
func (s *Server) getAccountAt(w http.ResponseWriter, r *http.Request, id string) error {
	query := r.URL.Query()
	at, err := parseTime("at", query.Get("at"))
	if err != nil {
		return err
	}
	if slices.ContainsFunc([]string{"container", "docs", "limit", "after"}, query.Has) {
		return invalid("at gives the whole account, so it does not go with container, docs, limit or after")
	}
	return s.search(w, r, func(r *http.Request, source *history.Source) error {
		past, err := source.AccountAt(r.Context(), id, at)
		if err != nil {
			return err
		}
		return writeSearchResult(w, func(out *stream) error { return writePast(out, past) })
	})
}

func writePast(out *stream, past *history.Past) error {
	head := struct {
		*history.Past
		Items      omitted `json:"items,omitempty"`
		Containers omitted `json:"containers,omitempty"`
		Docs       omitted `json:"docs,omitempty"`
		Unknown    omitted `json:"unknown,omitempty"`
	}{Past: past}
	if err := out.open(head); err != nil {
		return err
	}
	if err := writeList(out, "items", past.Items); err != nil {
		return err
	}
	if err := writeMap(out, "containers", past.Containers, writePastContainer); err != nil {
		return err
	}
	writeDoc := func(out *stream, doc history.Doc) error { return out.write(doc) }
	if err := writeMap(out, "docs", past.Docs, writeDoc); err != nil {
		return err
	}
	return writeList(out, "unknown", past.Unknown)
}

func writePastContainer(out *stream, c *history.Container) (err error) {
	head := struct {
		*history.Container
		Items omitted `json:"items,omitempty"`
	}{Container: c}
	if err := out.open(head); err != nil {
		return err
	}
	if err := writeList(out, "items", c.Items); err != nil {
		return err
	}
	out.text, err = out.spill(append(out.text, '}'))
	return err
}

// writeMap adds a member to the object that the stream has open, one value at a time, in the order of their keys.
func writeMap[V any](out *stream, name string, values map[string]V, write func(*stream, V) error) error {
	out.text = append(jsonscan.Name(out.text, name), '{')
	for _, key := range slices.Sorted(maps.Keys(values)) {
		out.text = jsonscan.Key(out.text, key)
		if err := write(out, values[key]); err != nil {
			return err
		}
	}
	out.text = append(out.text, '}')
	return nil
}
