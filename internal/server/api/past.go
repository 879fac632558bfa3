package api

import (
	"net/http"
	"slices"

	"github.com/worlddb/worldd/internal/history"
)

// getAccountAt serves GET /v1/accounts/ID?at=TIME, which returns an account as it was at that time.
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
		return writeSearchResult(w, func(out *stream) error { return writePastAccount(out, past) })
	})
}

// writePastAccount writes an account as an open object. The members that can be large are streamed element by element.
func writePastAccount(out *stream, past *history.Past) error {
	head := struct {
		*history.Past
		Items      omitted `json:"items,omitempty"`
		Containers omitted `json:"containers,omitempty"`
		Docs       omitted `json:"docs,omitempty"`
		Unknown    omitted `json:"unknown,omitempty"`
	}{Past: past}
	if err := out.openObject(head); err != nil {
		return err
	}
	if err := writeList(out, "items", past.Items); err != nil {
		return err
	}
	if err := writeMap(out, "containers", past.Containers, writePastContainer); err != nil {
		return err
	}
	writeDoc := func(out *stream, doc history.Doc) error { return out.writeValue(doc) }
	if err := writeMap(out, "docs", past.Docs, writeDoc); err != nil {
		return err
	}
	return writeList(out, "unknown", past.Unknown)
}

// writePastContainer writes a container as a whole object.
func writePastContainer(out *stream, container *history.Container) (err error) {
	head := struct {
		*history.Container
		Items omitted `json:"items,omitempty"`
	}{Container: container}
	if err := out.openObject(head); err != nil {
		return err
	}
	if err := writeList(out, "items", container.Items); err != nil {
		return err
	}
	out.text, err = out.spill(append(out.text, '}'))
	return err
}
