package api

import (
	"cmp"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

// getHolds serves GET /v1/accounts/ID/holds. It reads a hibernated account's blob, and does not wake the account.
func (s *Server) getHolds(r *http.Request, dst []byte) ([]byte, error) {
	id, err := cleanID("the account", r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	limit, err := numberParam(query, "limit", 1, world.MaxHolds, world.MaxHolds)
	if err != nil {
		return nil, err
	}
	after := norm.NFC.String(query.Get("after"))

	page := &holdsPage{share: shareOf(r), text: dst}
	defer page.releaseMemory() // the caller reserves what the finished reply takes
	// The holds are listed under the same lock as the sleeper is found, so that its blob has exactly their goods.
	var holds []world.LiveHold
	findSleeper := func(w *world.World, cold world.Cold) (*world.Sleeper, error) {
		page.text = jsonscan.IntMember(dst, "seq", w.Seq()) // from dst, since a read of the disk repeats this function
		holds = holdsAfter(w, id, after, int(limit)+1)
		sleeper, err := w.FindSleeper(cold, id)
		if sleeper != nil && err == nil {
			page.reserved, err = reserveForSleeper(page.share, sleeper)
		}
		return sleeper, err
	}
	err = s.node.Committed.Read(findSleeper, func(w *world.World) error {
		if _, found := w.Holder(id); !found {
			return notFound("there is no account %s", id)
		}
		return page.appendHolds(w, holds, int(limit))
	})
	return page.text, err
}

// holdsAfter returns up to limit of an account's holds whose names are above after.
func holdsAfter(w *world.World, account, after string, limit int) (holds []world.LiveHold) {
	w.EachHold(account, func(hold world.LiveHold) bool {
		if hold.Name > after {
			holds = append(holds, hold)
		}
		return len(holds) < limit
	})
	return holds
}

// holdsPage prints a page of holds. One hold can have many stacks, so the page reserves memory as it grows.
type holdsPage struct {
	share    *share
	text     []byte // an open object
	covered  int    // the capacity of text for which memory is reserved
	reserved int64
}

func (p *holdsPage) releaseMemory() { p.share.shrink(p.reserved) }

// reserve covers the text's present capacity. It does not wait for room, since commits may be waiting for the page.
func (p *holdsPage) reserve() error {
	missing := int64(cap(p.text) - p.covered)
	if missing <= negligibleBytes {
		return nil
	}
	if !p.share.tryGrow(missing) {
		return errNoMemory
	}
	p.reserved += missing
	p.covered = cap(p.text)
	return nil
}

// appendHolds appends the member "holds", with up to limit of the holds or about accountPageBytes, and "next" if that
// leaves any out.
func (p *holdsPage) appendHolds(w *world.World, holds []world.LiveHold, limit int) error {
	p.text = append(jsonscan.Name(p.text, "holds"), '[')
	count := 0
	for count < min(len(holds), limit) && len(p.text) < accountPageBytes {
		if err := p.appendHold(w, &holds[count]); err != nil {
			return err
		}
		count++
	}
	p.text = append(p.text, ']')
	if count < len(holds) {
		p.text = jsonscan.TextMember(p.text, "next", holds[count-1].Name)
	}
	return nil
}

func (p *holdsPage) appendHold(w *world.World, hold *world.LiveHold) (err error) {
	goods, found := w.Holder(hold.Container())
	if !found {
		return unavailable("the hold " + hold.Container() + " has no container")
	}
	p.text = append(jsonscan.Comma(p.text), '{')
	p.text = jsonscan.TextMember(p.text, "hold", hold.Name)
	p.text = jsonscan.TextMember(p.text, "from", hold.From)
	p.text = jsonscan.TextMember(p.text, "expires_at", replay.FormatTime(hold.ExpiresMicros))

	p.text = append(jsonscan.Name(p.text, "balances"), '{')
	goods.EachBalance(func(currency string, amount int64) {
		p.text = jsonscan.AppendInt(jsonscan.Key(p.text, currency), amount)
	})
	p.text = append(p.text, '}')

	p.text = append(jsonscan.Name(p.text, "items"), '[')
	goods.EachStack(0, func(stack world.Stack) bool {
		p.text, err = reply.AppendItem(append(jsonscan.Comma(p.text), '{'), w, stack.ID)
		p.text = append(p.text, '}')
		err = cmp.Or(err, p.reserve())
		return err == nil
	})
	p.text = append(p.text, ']', '}')
	return cmp.Or(err, p.reserve())
}
