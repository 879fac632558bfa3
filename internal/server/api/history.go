package api

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world/reply"
)

// search runs a read through history, which can outlast the server's usual deadline.
func (s *Server) search(w http.ResponseWriter, r *http.Request, run func(*http.Request, *history.Source) error) error {
	if err := s.catchUp(r); err != nil {
		return err
	}
	r, err := takeSlotForStay(r, &s.searches, "searches of history")
	if err != nil {
		return err
	}
	sh := shareOf(r)
	// An error means that the connection has closed, which ends the search.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Time{})
	_ = control.SetWriteDeadline(time.Time{})
	err = run(r, &history.Source{
		Journal: s.node.History(),
		Refresh: s.node.History,
		SQL:     s.node.SQLHistory(),
		Meter:   &history.Meter{Take: sh.grow, Give: sh.shrink},
		ReadAccount: func(id string, view reply.AccountView, fn func(page []byte) error) error {
			a := &accountReader{server: s, share: sh, id: id, view: view}
			defer a.close()
			return a.eachPage(fn)
		},
		ReadItem: func(id int64) ([]byte, error) {
			text, err := s.appendItem(sh, []byte{'{'}, id)
			return append(text, '}'), err
		},
	})
	// A revert that was cancelled on its way to the leader may have been carried out.
	if errors.Is(err, context.Canceled) && !errors.Is(err, engine.ErrOutcomeUnknown) {
		return whyCancelled(r.Context())
	}
	return err
}

// writeSearchResult sends the object that write makes, after a search that has taken any time.
func writeSearchResult(w http.ResponseWriter, write func(*stream) error) error {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(feedWriteTimeout)) // the write fails too
	out := newObjectStream(w)
	out.isPatient = true
	return out.endObject(write(out))
}

func parseTime(name, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, invalid("%s must be a time with its zone, as in 2027-01-05T14:30:00Z, not %.40q; in a query, + is %%2B", name, text)
	}
	return at, nil
}

func parseSearch(query url.Values) (f history.Filter, r history.Range, err error) {
	if query.Has("account") == query.Has("item") {
		return f, r, invalid("give account or item, and not both")
	}
	if query.Has("account") {
		f.Account, err = cleanID("the account", query.Get("account"))
	} else {
		var id uint64
		id, err = number("the item's id", query.Get("item"), 1, math.MaxInt64)
		f.Items = map[int64]bool{int64(id): true}
	}
	if err == nil && query.Has("since") {
		r.Since, err = parseTime("since", query.Get("since"))
	}
	if err == nil {
		r.After, err = numberParam(query, "after", 0, math.MaxInt64, 0)
	}
	return f, r, err
}

var errEnough = errors.New("the limit is reached")

func (s *Server) getHistory(w http.ResponseWriter, r *http.Request) error {
	filter, span, err := parseSearch(r.URL.Query())
	left, limitErr := numberParam(r.URL.Query(), "limit", 1, math.MaxInt64, math.MaxInt64)
	if err := cmp.Or(err, limitErr); err != nil {
		return err
	}
	return s.search(w, r, func(r *http.Request, source *history.Source) error {
		out := newLineStream(w)
		flushedAt := time.Now()
		err := source.Scan(r.Context(), filter, span, func(tx *history.Tx) error {
			if err := writeHistoryLine(out, tx); err != nil {
				return err
			}
			if tx.Gap == nil {
				left--
			}
			if left == 0 {
				return errEnough
			}
			if time.Since(flushedAt) < feedPulse {
				return nil
			}
			flushedAt = time.Now()
			return out.flush()
		})
		if errors.Is(err, errEnough) {
			err = nil
		}
		if errors.Is(err, context.Canceled) {
			err = whyCancelled(r.Context())
		}
		return s.endLines(out, err)
	})
}

func writeHistoryLine(out *stream, tx *history.Tx) error {
	if tx.Gap != nil {
		if err := out.open(map[string]any{"gap": tx.Gap}); err != nil {
			return err
		}
		return out.endLine()
	}
	head := struct {
		*history.Tx
		Changes omitted `json:"changes,omitempty"`
	}{Tx: tx}
	if err := out.open(head); err != nil {
		return err
	}
	if err := writeList(out, "changes", tx.Changes); err != nil {
		return err
	}
	return out.endLine()
}
