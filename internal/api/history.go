package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/world"
)

// search runs a read through history, which can outlast the server's usual deadline.
func (s *Server) search(w http.ResponseWriter, r *http.Request, run func(*history.Source) error) error {
	if err := s.catchUp(r); err != nil {
		return err
	} else if !s.searches.take(1) {
		return overloaded("searches of history")
	}
	defer s.searches.give(1)
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
	return run(&history.Source{Journal: s.node.History(), Refresh: s.node.History, SQL: s.node.SQLHistory(), Read: s.present})
}

func (s *Server) present(account string, item int64) (text []byte, err error) {
	if account == "" {
		text, err = s.appendItem([]byte{'{'}, item)
	} else {
		text, err = s.appendAccount([]byte{'{'}, account, world.AccountView{})
	}
	return append(text, '}'), err
}

func parseTime(name, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, invalid("%s must be a time with its zone, as in 2027-01-05T14:30:00Z, not %.40q; in a query, + is %%2B", name, text)
	}
	return at, nil
}

func writeValue(w http.ResponseWriter, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(feedWriteTimeout))
		writeJSON(w, http.StatusOK, text[:len(text)-1])
	}
	return err
}

func (s *Server) getAccountAt(w http.ResponseWriter, r *http.Request, id string) error {
	query := r.URL.Query()
	at, err := parseTime("at", query.Get("at"))
	if err != nil {
		return err
	} else if query.Has("container") || query.Has("docs") {
		return invalid("at gives the whole account, so it does not go with container or docs")
	}
	return s.search(w, r, func(source *history.Source) error {
		past, err := source.AccountAt(r.Context(), id, at)
		if err != nil {
			return err
		}
		return writeValue(w, past)
	})
}

func parseSearch(query url.Values) (f history.Filter, r history.Range, err error) {
	if query.Has("account") == query.Has("item") {
		return f, r, invalid("give account or item, and not both")
	} else if query.Has("account") {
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
	return s.search(w, r, func(source *history.Source) error {
		out, flushed := &lines{w: w}, time.Now()
		err := source.Scan(r.Context(), filter, span, func(tx *history.Tx) error {
			line, err := json.Marshal(tx)
			if tx.Gap != nil {
				line, err = json.Marshal(map[string]any{"gap": tx.Gap})
			} else {
				left--
			}
			if out.buf = append(append(out.buf, line...), '\n'); err == nil && (len(out.buf) >= feedChunkBytes || time.Since(flushed) > feedPulse) {
				err, flushed = out.flush(), time.Now()
			}
			if err == nil && left == 0 {
				return errEnough
			}
			return err
		})
		if err == nil || errors.Is(err, errEnough) {
			err = out.flush()
		}
		return s.endLines(out, err)
	})
}
