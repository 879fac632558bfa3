package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/schema"
)

// historyFlushInterval is how often a search sends the lines that it has found, if they do not fill a chunk sooner.
const historyFlushInterval = time.Second

// search calls run with the sources of history, under a lease. It lifts the server's usual deadlines, which a search
// can outlast.
func (s *Server) search(w http.ResponseWriter, r *http.Request, run func(*http.Request, *history.Source) error) error {
	if err := s.catchUp(r); err != nil {
		return err
	}
	r, err := acquireLease(r, &s.searches, "searches of history")
	if err != nil {
		return err
	}
	// An error here means that the connection has closed, which ends the search anyway.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Time{})
	_ = control.SetWriteDeadline(time.Time{})

	err = run(r, s.historySource(shareOf(r)))
	// A revert that was cancelled on its way to the leader may have been carried out, so it keeps its own error.
	if errors.Is(err, context.Canceled) && !errors.Is(err, engine.ErrOutcomeUnknown) {
		return whyCancelled(r.Context())
	}
	return err
}

// historySource returns what a search reads from. The search reserves its memory from sh.
func (s *Server) historySource(sh *share) *history.Source {
	return &history.Source{
		Journal: s.node.History(),
		Refresh: s.node.History,
		SQL:     s.node.SQLHistory(),
		Meter:   &history.Meter{Take: sh.grow, Give: sh.shrink},
		ReadAccount: func(id string, view reply.AccountView, fn func(page []byte) error) error {
			reader := &accountReader{server: s, share: sh, id: id, view: view}
			defer reader.close()
			return reader.eachPage(fn)
		},
		ReadItem: func(id int64) ([]byte, error) {
			text, err := s.appendItem([]byte{'{'}, sh, id)
			return append(text, '}'), err
		},
	}
}

// writeSearchResult streams the open object that writeObject makes. It restores a deadline for writing, which search
// has lifted.
func writeSearchResult(w http.ResponseWriter, writeObject func(*stream) error) error {
	// If the deadline cannot be set, the write fails too.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(streamWriteTimeout))
	out := newObjectStream(w)
	out.hasDeadlinePerWrite = true
	return out.endObject(writeObject(out))
}

// historyFilterParams returns the account, item, table or row whose history a query asks for.
func historyFilterParams(query url.Values) (history.Filter, error) {
	subjects := slices.DeleteFunc([]string{"account", "item", "table"}, func(name string) bool { return !query.Has(name) })
	if query.Has("row") && !query.Has("table") {
		return history.Filter{}, invalid("row is the key of a row, so give its table too")
	}
	if len(subjects) != 1 {
		return history.Filter{}, invalid("give account or item or table, and only one of them")
	}
	if query.Has("table") {
		return tableFilterParams(query)
	}
	if query.Has("account") {
		account, err := cleanID("the account", query.Get("account"))
		return history.Filter{Account: account}, err
	}
	item, err := parseNumber("the item's id", query.Get("item"), 1, math.MaxInt64)
	return history.Filter{Items: map[int64]bool{int64(item): true}}, err
}

// tableFilterParams returns the table, or the row of it, whose history a query asks for.
func tableFilterParams(query url.Values) (history.Filter, error) {
	filter := history.Filter{Table: query.Get("table"), Row: query.Get("row")}
	if filter.Table == "" {
		return filter, invalid("table is empty: give the name of a table")
	}
	isKey := filter.Row != "" && len(filter.Row) <= world.MaxKeyBytes && utf8.ValidString(filter.Row)
	if query.Has("row") && (!isKey || strings.Contains(filter.Row, "\x00")) {
		return filter, invalid("row must be a key of 1 to %d bytes of UTF-8, without a NUL", world.MaxKeyBytes)
	}
	return filter, nil
}

// checkTableHasHistory refuses the name of a table that the world has never had. A retired table still has its history.
func (s *Server) checkTableHasHistory(name string) error {
	return s.readPresentWorld(func(w *world.World) error {
		if slices.ContainsFunc(w.Catalog().Tables, func(table schema.Table) bool { return table.Name == name }) {
			return nil
		}
		return refused("unknown_table", fmt.Sprintf("there is no table %.63q", name))
	})
}

// historyRangeParams returns the time and the seq at which a query's search begins.
func historyRangeParams(query url.Values) (span history.Range, err error) {
	if query.Has("since") {
		span.Since, err = parseTime("since", query.Get("since"))
		if err != nil {
			return span, err
		}
	}
	span.After, err = numberParam(query, "after", 0, math.MaxInt64, 0)
	return span, err
}

// errLimitReached stops a scan that has found as many transactions as the caller asked for.
var errLimitReached = errors.New("the limit is reached")

// getHistory serves GET /v1/history.
func (s *Server) getHistory(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	filter, filterErr := historyFilterParams(query)
	span, spanErr := historyRangeParams(query)
	remaining, limitErr := numberParam(query, "limit", 1, math.MaxInt64, math.MaxInt64)
	if err := cmp.Or(filterErr, spanErr, limitErr); err != nil {
		return err
	}
	return s.search(w, r, func(r *http.Request, source *history.Source) error {
		if filter.Table != "" {
			if err := s.checkTableHasHistory(filter.Table); err != nil {
				return err
			}
		}
		out := newLineStream(w)
		flushedAt := time.Now()
		err := source.Scan(r.Context(), filter, span, func(tx *history.Transaction) error {
			if err := writeHistoryLine(out, tx); err != nil {
				return err
			}
			if tx.Gap == nil {
				remaining--
			}
			if remaining == 0 {
				return errLimitReached
			}
			if time.Since(flushedAt) < historyFlushInterval {
				return nil
			}
			flushedAt = time.Now()
			return out.flush()
		})
		if errors.Is(err, errLimitReached) {
			err = nil
		}
		if errors.Is(err, context.Canceled) {
			err = whyCancelled(r.Context())
		}
		return s.endLines(out, err)
	})
}

// writeHistoryLine writes the line of one transaction, or of a gap in history.
func writeHistoryLine(out *stream, tx *history.Transaction) error {
	if tx.Gap != nil {
		if err := out.openObject(map[string]any{"gap": tx.Gap}); err != nil {
			return err
		}
		return out.endLine()
	}
	head := struct {
		*history.Transaction
		Changes omitted `json:"changes,omitempty"`
	}{Transaction: tx}
	if err := out.openObject(head); err != nil {
		return err
	}
	if err := writeList(out, "changes", tx.Changes); err != nil {
		return err
	}
	return out.endLine()
}
