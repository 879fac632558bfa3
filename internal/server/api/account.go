package api

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

const (
	defaultAccountPage = 1000
	// accountPageBytes ends a page, which is spelled while commits wait.
	accountPageBytes = 1 << 20
	// pageMemory covers a page's text as it grows, and the entry that takes it over accountPageBytes.
	pageMemory = 2 * accountPageBytes
	// shortAccountBytes are spelled without asking for memory or a turn first.
	shortAccountBytes = trifleBytes
	// sleeperGrowth is about how much larger an account is in memory than in its blob.
	sleeperGrowth = 8
)

func (s *Server) getAccount(w http.ResponseWriter, r *http.Request) error {
	id, err := cleanID("the account", r.PathValue("id"))
	if err != nil {
		return err
	}
	query := r.URL.Query()
	if query.Has("at") {
		return s.getAccountAt(w, r, id)
	}
	a := &accountReader{server: s, share: shareOf(r), id: id}
	a.view.Docs = nameList(query["docs"])
	for _, name := range query["container"] {
		a.view.Containers = append(a.view.Containers, norm.NFC.String(name))
	}
	limit, limitErr := numberParam(query, "limit", 1, MaxPageSize, defaultAccountPage)
	from, afterErr := cursorParam(query)
	if err := cmp.Or(limitErr, afterErr, s.catchUp(r)); err != nil {
		return err
	}
	isPaged := query.Has("limit") || query.Has("after")
	page := reply.AccountPage{From: from}
	if isPaged {
		page.MaxEntries = int(limit)
	}
	text, next, err := a.page(page)
	if err != nil {
		return err
	}
	if next != nil && !isPaged {
		return a.stream(w)
	}
	if next != nil {
		text = jsonscan.TextMember(text, "next", formatCursor(*next))
	}
	return writePaid(w, r, text)
}

// A cursor is "ITEM/NAME" for a container's entry, or "docs/NAME", in base 64.
const docsCursor = "docs"

func formatCursor(c reply.AccountCursor) string {
	place := strconv.FormatInt(c.Item, 10)
	if c.InDocs {
		place = docsCursor
	}
	return base64.RawURLEncoding.EncodeToString([]byte(place + "/" + c.Name))
}

func cursorParam(query url.Values) (c reply.AccountCursor, err error) {
	given := query.Get("after")
	if given == "" {
		return c, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(given)
	place, name, hasName := strings.Cut(string(text), "/")
	c.Name = name
	c.InDocs = place == docsCursor
	if err == nil && !c.InDocs {
		c.Item, err = strconv.ParseInt(place, 10, 64)
	}
	if err != nil || !hasName || c.Item < 0 || len(name) > world.MaxNameBytes {
		return c, invalid("after must be the next of an earlier page, not %.40q", given)
	}
	return c, nil
}

// accountReader reads one account for one request, and pays for that from the request's share.
type accountReader struct {
	server *Server
	share  *share
	id     string
	view   reply.AccountView
	// private is a world with the account that no commit changes, once the reader has one.
	private *world.World
	paid    int64 // for a sleeper in private
}

// close gives back the memory of a reader whose request goes on.
func (a *accountReader) close() { a.share.shrink(a.paid) }

// read calls fn with a world that has the account, if that exists. It fetches a sleeper only once.
func (a *accountReader) read(fn func(*world.World) error) error {
	if a.private != nil {
		return fn(a.private)
	}
	isAsleep := false
	find := func(w *world.World, cold world.Cold) (*world.Sleeper, error) {
		sleeper, err := w.FindSleeper(cold, a.id)
		isAsleep = sleeper != nil
		if err != nil || !isAsleep {
			return nil, err
		}
		a.share.endTurn() // its blob may be in Postgres
		paid, err := payForSleeper(a.share, sleeper)
		a.paid += paid
		return sleeper, err
	}
	return a.server.node.Committed.Read(find, func(w *world.World) error {
		if isAsleep {
			a.private = w
		}
		return fn(w)
	})
}

// payForSleeper does not wait, since commits wait for its caller.
func payForSleeper(sh *share, sleeper *world.Sleeper) (paid int64, err error) {
	cost := int64(sleeper.Size) * sleeperGrowth
	if !sh.tryGrow(cost) {
		return 0, errNoMemory
	}
	return cost, nil
}

// page returns a page as an open object, of up to accountPageBytes. The caller pays for that if it keeps it.
func (a *accountReader) page(page reply.AccountPage) (text []byte, next *reply.AccountCursor, err error) {
	spell := func(w *world.World) (err error) {
		text = jsonscan.IntMember(append(text[:0], '{'), "seq", w.Seq())
		text, next, err = reply.AppendAccountPage(text, w, a.id, a.view, page)
		return err
	}
	page.MaxBytes = shortAccountBytes
	text = make([]byte, 0, 512)
	if err := a.read(spell); err != nil || next == nil || len(text) < shortAccountBytes {
		return text, next, err
	}
	if err := a.share.grow(pageMemory); err != nil {
		return nil, nil, err
	}
	defer a.share.shrink(pageMemory)
	a.share.takeTurn()
	defer a.share.endTurn()
	page.MaxBytes = accountPageBytes
	err = a.read(spell)
	return text, next, err
}

// makePrivate gives the reader a world of its own, so that a long read sees one state and holds up no commit.
func (a *accountReader) makePrivate() error {
	for a.private == nil {
		accounts, err := a.server.node.Committed.CopyAccounts()
		if err != nil {
			return err
		}
		if accounts.IsAwake(a.id) {
			a.private = accounts
			return nil
		}
		// It has hibernated or gone since its first page was read.
		err = a.read(func(w *world.World) error {
			if !w.IsAwake(a.id) {
				return fmt.Errorf("account %s: %w", a.id, world.ErrNotFound)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// stream sends the whole account, whatever its size.
func (a *accountReader) stream(w http.ResponseWriter) error {
	if err := a.share.takeSlot(&a.server.largeReads, "whole reads of large accounts; ?limit= reads one in pages"); err != nil {
		return err
	}
	if err := a.makePrivate(); err != nil {
		return err
	}
	a.share.takeTurn()
	out := newObjectStream(w)
	out.text = jsonscan.IntMember([]byte{'{'}, "seq", a.private.Seq())
	var err error
	out.text, _, err = reply.AppendAccountPage(out.text, a.private, a.id, a.view, reply.AccountPage{Spill: out.spill})
	return out.endObject(err)
}

// eachPage gives the account's pages, which are all of one state. Each is a whole JSON object.
func (a *accountReader) eachPage(fn func(page []byte) error) error {
	text, next, err := a.page(reply.AccountPage{})
	if err != nil {
		return err
	}
	if next == nil {
		return fn(append(text, '}'))
	}
	if err := a.makePrivate(); err != nil {
		return err
	}
	for next = new(reply.AccountCursor); next != nil; {
		text, next, err = a.page(reply.AccountPage{From: *next})
		if err != nil {
			return err
		}
		if err := fn(append(text, '}')); err != nil {
			return err
		}
	}
	return nil
}
