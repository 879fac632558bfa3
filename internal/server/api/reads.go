package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

// initialReplyBytes is the capacity with which the buffer of an appended reply starts.
const initialReplyBytes = 512

// read returns the handler for a read. It catches up with the leader, and sends the reply struct that query returns.
//
// The reply is printed after the committed world has been unlocked, so it must not point into the world's rows. A
// query whose reply can be long takes a turn first.
func read[Reply any](query func(*Server, *http.Request) (Reply, error)) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		if err := s.catchUp(r); err != nil {
			return err
		}
		result, err := query(s, r)
		if err != nil {
			return err
		}
		body, err := encodeReply(result)
		if err != nil {
			return err
		}
		return writeReserved(w, r, body)
	}
}

// readAppended is read for a query that prints straight from the world's rows, while commits wait. The query appends
// its reply's members to the open object in dst.
func readAppended(query func(s *Server, r *http.Request, dst []byte) ([]byte, error)) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		if err := s.catchUp(r); err != nil {
			return err
		}
		text := append(make([]byte, 0, initialReplyBytes), '{')
		text, err := query(s, r, text)
		if err != nil {
			return err
		}
		return writeReserved(w, r, closeObject(text))
	}
}

// catchUp makes the read that follows linearizable, unless the request has stale=true.
func (s *Server) catchUp(r *http.Request) error {
	allowsStale, err := boolParam(r.URL.Query(), "stale")
	if err != nil || allowsStale {
		return err
	}
	return s.catchUpWithLeader(r)
}

// catchUpWithLeader waits until this node has all that the leader has committed, and then checks the token again.
func (s *Server) catchUpWithLeader(r *http.Request) error {
	err := s.node.Router.CatchUp(r.Context())
	return cmp.Or(err, s.recheckToken(r))
}

// appendView appends the committed world's seq to the open object in dst, and then has appendRest add the other
// members. Commits wait meanwhile.
func (s *Server) appendView(dst []byte, appendRest func([]byte, *world.World) ([]byte, error)) ([]byte, error) {
	err := s.node.Committed.View(func(state *replay.State) (err error) {
		dst = jsonscan.IntMember(dst, "seq", state.Seq)
		dst, err = appendRest(dst, state.World)
		return err
	})
	return dst, err
}

type accountsReply struct {
	Seq      uint64   `json:"seq,string"`
	Accounts []string `json:"accounts"`
	Next     string   `json:"next,omitempty"`
}

// getAccounts serves GET /v1/accounts.
func (s *Server) getAccounts(r *http.Request) (accountsReply, error) {
	shareOf(r).takeTurn()
	query := r.URL.Query()
	limit, err := numberParam(query, "limit", 1, maxPageSize, defaultPageSize)
	if err != nil {
		return accountsReply{}, err
	}
	prefix := norm.NFC.String(query.Get("prefix"))
	after := norm.NFC.String(query.Get("after"))

	var list accountsReply
	err = s.node.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
		list.Seq = state.Seq
		// One id beyond the limit shows whether there is another page.
		list.Accounts, err = state.World.Accounts(cold, prefix, after, int(limit)+1)
		return err
	})
	if list.Accounts == nil {
		list.Accounts = []string{}
	}
	if len(list.Accounts) > int(limit) {
		list.Accounts = list.Accounts[:limit]
		list.Next = list.Accounts[limit-1]
	}
	return list, err
}

// getItem serves GET /v1/items/ID.
func (s *Server) getItem(r *http.Request, dst []byte) ([]byte, error) {
	id, err := parseNumber("the item's id", r.PathValue("id"), 0, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return s.appendItem(dst, shareOf(r), int64(id))
}

// appendItem appends the seq and an item to the open object in dst. It finds an item in a hibernated account too.
func (s *Server) appendItem(dst []byte, sh *share, id int64) ([]byte, error) {
	var reserved int64
	findSleeper := func(w *world.World, cold world.Cold) (*world.Sleeper, error) {
		sleeper, err := w.FindItemSleeper(cold, id)
		if sleeper != nil && err == nil {
			reserved, err = reserveForSleeper(sh, sleeper)
		}
		return sleeper, err
	}
	err := s.node.Committed.Read(findSleeper, func(w *world.World) (err error) {
		dst = jsonscan.IntMember(dst, "seq", w.Seq())
		dst, err = reply.AppendItem(dst, w, id)
		return err
	})
	sh.shrink(reserved)
	return dst, err
}

type nameReply struct {
	Account string `json:"account"`
}

// getName serves GET /v1/names/NAME.
func (s *Server) getName(r *http.Request) (nameReply, error) {
	name, err := cleanID("the name", r.PathValue("name"))
	if err != nil {
		return nameReply{}, err
	}
	account, err := world.LookupName(s.node.Committed, name)
	if err != nil {
		return nameReply{}, err
	}
	if account == "" {
		return nameReply{}, fmt.Errorf("the name %s: %w", name, world.ErrNotFound)
	}
	return nameReply{Account: account}, nil
}

type catalogReply struct {
	Seq uint64 `json:"seq,string"`
	world.Catalog
}

// getCatalog serves GET /v1/catalog.
func (s *Server) getCatalog(r *http.Request) (catalog catalogReply, err error) {
	shareOf(r).takeTurn()
	err = s.node.Committed.View(func(state *replay.State) error {
		// A catalog is replaced whole and never changed, so it can be printed outside the lock.
		catalog = catalogReply{Seq: state.Seq, Catalog: state.World.Catalog()}
		return nil
	})
	if script := catalog.Script; script != nil {
		catalog.Script = &world.Script{Digest: script.Digest} // every role may read the catalog, and none the code
	}
	return catalog, err
}
