package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

const defaultPageSize = 100

// read makes a handler of a function that appends a reply's members to dst.
func read(get func(s *Server, r *http.Request, dst []byte) ([]byte, error)) func(*Server, http.ResponseWriter, *http.Request) error {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		if err := s.catchUp(r); err != nil {
			return err
		}
		body, err := get(s, r, append(make([]byte, 0, 512), '{'))
		if err != nil {
			return err
		}
		return writePaid(w, r, body)
	}
}

// longRead is read for a reply that can take long to spell.
func longRead(get func(s *Server, r *http.Request, dst []byte) ([]byte, error)) func(*Server, http.ResponseWriter, *http.Request) error {
	return read(func(s *Server, r *http.Request, dst []byte) ([]byte, error) {
		shareOf(r).takeTurn()
		return get(s, r, dst)
	})
}

// writePaid sends an open object that is in memory, and charges the request for that until its caller has read it.
func writePaid(w http.ResponseWriter, r *http.Request, body []byte) error {
	sh := shareOf(r)
	if len(body) > trifleBytes && !sh.tryGrow(int64(cap(body))) {
		return errNoMemory
	}
	sh.endTurn()
	writeJSON(w, http.StatusOK, body)
	return nil
}

// catchUp makes the read that follows linearizable.
func (s *Server) catchUp(r *http.Request) error {
	if stale, err := boolParam(r.URL.Query(), "stale"); stale || err != nil {
		return err
	}
	return cmp.Or(s.node.Router.CatchUp(r.Context()), s.recheck(r))
}

// view appends the seq that a read saw, and what fn makes of that state.
func (s *Server) view(dst []byte, fn func(*replay.State, []byte) ([]byte, error)) ([]byte, error) {
	err := s.node.Committed.View(func(state *replay.State) (err error) {
		dst, err = fn(state, jsonscan.IntMember(dst, "seq", state.Seq))
		return err
	})
	return dst, err
}

func sleeperOf(account string) func(*world.World, world.Cold) (*world.Sleeper, error) {
	return func(w *world.World, cold world.Cold) (*world.Sleeper, error) { return w.FindSleeper(cold, account) }
}

func (s *Server) getAccounts(r *http.Request, dst []byte) ([]byte, error) {
	query := r.URL.Query()
	limit, err := numberParam(query, "limit", 1, MaxPageSize, defaultPageSize)
	if err != nil {
		return nil, err
	}
	var ids []string
	var seq uint64
	err = s.node.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
		ids, err = state.World.Accounts(cold, norm.NFC.String(query.Get("prefix")), norm.NFC.String(query.Get("after")), int(limit)+1)
		seq = state.Seq
		return err
	})
	dst = append(jsonscan.Name(jsonscan.IntMember(dst, "seq", seq), "accounts"), '[')
	for _, id := range ids[:min(len(ids), int(limit))] {
		dst = jsonscan.AppendText(jsonscan.Comma(dst), id)
	}
	dst = append(dst, ']')
	if len(ids) > int(limit) {
		dst = jsonscan.TextMember(dst, "next", ids[limit-1])
	}
	return dst, err
}

func (s *Server) getItem(r *http.Request, dst []byte) ([]byte, error) {
	id, err := number("the item's id", r.PathValue("id"), 0, 1<<63-1)
	if err != nil {
		return nil, err
	}
	return s.appendItem(shareOf(r), dst, int64(id))
}

// appendItem finds an item in a hibernated account too.
func (s *Server) appendItem(sh *share, dst []byte, id int64) ([]byte, error) {
	var paid int64
	find := func(w *world.World, cold world.Cold) (*world.Sleeper, error) {
		sleeper, err := w.FindItemSleeper(cold, id)
		if sleeper != nil && err == nil {
			paid, err = payForSleeper(sh, sleeper)
		}
		return sleeper, err
	}
	err := s.node.Committed.Read(find, func(w *world.World) (err error) {
		dst, err = reply.AppendItem(jsonscan.IntMember(dst, "seq", w.Seq()), w, id)
		return err
	})
	sh.shrink(paid)
	return dst, err
}

func (s *Server) getName(r *http.Request, dst []byte) ([]byte, error) {
	name, err := cleanID("the name", r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	account, err := world.LookupName(s.node.Committed, name)
	if err == nil && account == "" {
		err = fmt.Errorf("the name %s: %w", name, world.ErrNotFound)
	}
	return jsonscan.TextMember(dst, "account", account), err
}

func (s *Server) getCatalog(_ *http.Request, dst []byte) ([]byte, error) {
	var catalog world.Catalog
	dst, err := s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		catalog = state.World.Catalog() // a new catalog replaces this one, and changes none of it
		return dst, nil
	})
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(catalog)
	if err != nil {
		return nil, err
	}
	return append(jsonscan.Comma(dst), text[1:len(text)-1]...), nil
}
