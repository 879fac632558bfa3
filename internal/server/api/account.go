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
	defaultAccountPageSize = 1000
	// accountPageBytes is the size at which a page ends, since commits wait while a page is printed.
	accountPageBytes = 1 << 20
	// accountPageMemory covers a page's text as it grows, and the entry that takes the page over accountPageBytes.
	accountPageMemory = 2 * accountPageBytes
	// shortAccountBytes is how much of an account is printed without reserving memory or taking a turn.
	shortAccountBytes = negligibleBytes
	// sleeperGrowth is about how many times larger an account is in memory than in its blob.
	sleeperGrowth = 8
)

// getAccount serves GET /v1/accounts/ID. With limit or after it sends one page, and otherwise the whole account.
func (s *Server) getAccount(w http.ResponseWriter, r *http.Request) error {
	id, err := cleanID("the account", r.PathValue("id"))
	if err != nil {
		return err
	}
	query := r.URL.Query()
	if query.Has("at") {
		return s.getAccountAt(w, r, id)
	}
	limit, limitErr := numberParam(query, "limit", 1, maxPageSize, defaultAccountPageSize)
	from, afterErr := accountCursorParam(query)
	if err := cmp.Or(limitErr, afterErr, s.catchUp(r)); err != nil {
		return err
	}

	isPaged := query.Has("limit") || query.Has("after")
	page := reply.AccountPage{From: from}
	if isPaged {
		page.MaxEntries = int(limit)
	}
	reader := &accountReader{server: s, share: shareOf(r), id: id, view: accountViewParams(query)}
	text, next, err := reader.printPage(page)
	if err != nil {
		return err
	}
	if next != nil && !isPaged {
		return reader.stream(w)
	}
	if next != nil {
		text = jsonscan.TextMember(text, "next", formatAccountCursor(*next))
	}
	return writeReserved(w, r, closeObject(text))
}

// accountViewParams returns the containers and documents to which a query narrows an account.
func accountViewParams(query url.Values) reply.AccountView {
	view := reply.AccountView{Docs: namesParam(query, "docs")}
	for _, name := range query["container"] {
		view.Containers = append(view.Containers, norm.NFC.String(name))
	}
	return view
}

// A cursor into an account is the base64 of "ITEM/NAME" for an entry of a container, or of "docs/NAME" for a document.
const docsCursor = "docs"

// maxCursorNameBytes is the length of the longest name of a container, which is a hold's.
const maxCursorNameBytes = len("hold/") + world.MaxNameBytes

func formatAccountCursor(cursor reply.AccountCursor) string {
	place := strconv.FormatInt(cursor.Item, 10)
	if cursor.InDocs {
		place = docsCursor
	}
	return base64.RawURLEncoding.EncodeToString([]byte(place + "/" + cursor.Name))
}

// accountCursorParam returns the cursor in the parameter after. Without that, it returns the start of the account.
func accountCursorParam(query url.Values) (reply.AccountCursor, error) {
	given := query.Get("after")
	if given == "" {
		return reply.AccountCursor{}, nil
	}
	cursor, ok := parseAccountCursor(given)
	if !ok {
		return cursor, invalid("after must be the next of an earlier page, not %.40q", given)
	}
	return cursor, nil
}

func parseAccountCursor(encoded string) (cursor reply.AccountCursor, ok bool) {
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return cursor, false
	}
	place, name, hasName := strings.Cut(string(text), "/")
	if !hasName || len(name) > maxCursorNameBytes {
		return cursor, false
	}
	if place == docsCursor {
		return reply.AccountCursor{InDocs: true, Name: name}, true
	}
	item, err := strconv.ParseInt(place, 10, 64)
	return reply.AccountCursor{Name: name, Item: item}, err == nil && item >= 0
}

// accountReader reads one account for one request, and reserves the memory for that from the request's share.
type accountReader struct {
	server *Server
	share  *share
	id     string
	view   reply.AccountView
	// private is a world that has the account and that no commit changes. It is nil until the reader needs one.
	private  *world.World
	reserved int64 // bytes, for a sleeper in private
}

// close releases the reader's memory. It is needed only if the request goes on afterwards.
func (a *accountReader) close() { a.share.shrink(a.reserved) }

// read calls fn with a world that has the account, if the account exists. It fetches a sleeper only once.
func (a *accountReader) read(fn func(*world.World) error) error {
	if a.private != nil {
		return fn(a.private)
	}
	isAsleep := false
	findSleeper := func(w *world.World, cold world.Cold) (*world.Sleeper, error) {
		sleeper, err := w.FindSleeper(cold, a.id)
		isAsleep = sleeper != nil
		if err != nil || !isAsleep {
			return nil, err
		}
		a.share.endTurn() // the blob may have to be fetched from Postgres
		reserved, err := reserveForSleeper(a.share, sleeper)
		a.reserved += reserved
		return sleeper, err
	}
	return a.server.node.Committed.Read(findSleeper, func(w *world.World) error {
		if isAsleep {
			a.private = w
		}
		return fn(w)
	})
}

// reserveForSleeper reserves the memory to unpack a sleeper. It does not wait for room, since commits are waiting for
// its caller.
func reserveForSleeper(sh *share, sleeper *world.Sleeper) (reserved int64, err error) {
	size := int64(sleeper.Size) * sleeperGrowth
	if !sh.tryGrow(size) {
		return 0, errNoMemory
	}
	return size, nil
}

// printPage returns one page, of up to accountPageBytes, as an open object. next is nil after the last page. A caller
// that keeps the text must reserve its memory.
func (a *accountReader) printPage(page reply.AccountPage) (text []byte, next *reply.AccountCursor, err error) {
	printFrom := func(w *world.World) (err error) {
		text = append(text[:0], '{')
		text = jsonscan.IntMember(text, "seq", w.Seq())
		text, next, err = reply.AppendAccountPage(text, w, a.id, a.view, page)
		return err
	}

	// Try a short page first, which needs no reservation and no turn.
	page.MaxBytes = shortAccountBytes
	text = make([]byte, 0, initialReplyBytes)
	err = a.read(printFrom)
	wasCutShort := next != nil && len(text) >= shortAccountBytes
	if err != nil || !wasCutShort {
		return text, next, err
	}

	if err := a.share.grow(accountPageMemory); err != nil {
		return nil, nil, err
	}
	defer a.share.shrink(accountPageMemory)
	a.share.takeTurn()
	defer a.share.endTurn()
	page.MaxBytes = accountPageBytes
	err = a.read(printFrom)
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
		// The account has been hibernated or deleted since its first page was read. Reading a sleeper sets a.private.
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
	err := a.share.acquirePermit(&a.server.largeReads, "whole reads of large accounts; ?limit= reads one in pages")
	if err != nil {
		return err
	}
	if err := a.makePrivate(); err != nil {
		return err
	}
	a.share.takeTurn()
	out := newObjectStream(w)
	out.text = jsonscan.IntMember([]byte{'{'}, "seq", a.private.Seq())
	out.text, _, err = reply.AppendAccountPage(out.text, a.private, a.id, a.view, reply.AccountPage{Spill: out.spill})
	return out.endObject(err)
}

// eachPage calls fn with each page of the account, as a whole JSON object. All the pages show the same state.
func (a *accountReader) eachPage(fn func(page []byte) error) error {
	text, next, err := a.printPage(reply.AccountPage{})
	if err != nil {
		return err
	}
	if next == nil {
		return fn(append(text, '}'))
	}

	// The account has several pages, so start again on a world that does not change.
	if err := a.makePrivate(); err != nil {
		return err
	}
	next = &reply.AccountCursor{}
	for next != nil {
		text, next, err = a.printPage(reply.AccountPage{From: *next})
		if err != nil {
			return err
		}
		if err := fn(append(text, '}')); err != nil {
			return err
		}
	}
	return nil
}
