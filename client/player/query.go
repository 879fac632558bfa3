package player

import (
	"cmp"
	"context"
	"time"

	"github.com/worlddb/worldd/internal/game/contract"
)

// Query runs one of the game's queries, and decodes its result into result, unless that is nil. The arguments and the
// result are JSON, as for [Player.Call]. A query only reads. It runs on the player's own node, and sees the effects of
// every command of this player that has returned.
//
// Any number of queries can be under way. Eight are sent at a time, and the rest wait for their turn. A query whose
// connection is lost is sent again on the next one.
//
// A refusal is a [*client.Error], with the code [ErrUnknownQuery] if the game has no such query. If ctx or the session
// ends first, the error is ctx's or [Player.Err]. It is always safe to repeat a query.
func (p *Player) Query(ctx context.Context, query string, args, result any) error {
	text, err := encodeArgs("query", query, args, contract.MaxArgsBytes)
	if err != nil {
		return err
	}

	answered := make(chan []byte, 1)
	var id int64
	p.update(func(time.Duration) {
		err = cmp.Or(p.err, ctx.Err(), mismatch(p.core.Misfit(contract.Query, query)))
		if err == nil {
			id = p.core.Query(query, text, func(answer []byte) { answered <- answer })
		}
	})
	if err != nil {
		return err
	}

	select {
	case answer := <-answered:
		return decodeAnswer("query", answer, result)
	case <-ctx.Done():
		err = ctx.Err()
	case <-p.done:
		err = p.Err()
	}
	p.update(func(time.Duration) { p.core.CancelQuery(id) })
	if len(answered) > 0 { // the result came just before the end
		return decodeAnswer("query", <-answered, result)
	}
	return err
}
