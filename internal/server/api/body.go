package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/encoding/usertext"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// call is the memory of one request that has a body, which the next can use again.
type call struct {
	body, reply []byte
	parser      request.Parser
	outcomes    []engine.Outcome
	counts      [outcomeCount]int

	share   *share
	paid    int64 // from the share
	copies  int64 // of the body's text, which parsing or forwarding makes
	isRoomy bool
}

// A request pays for all the memory of the call that it gets, so small requests have a pool of small calls.
var (
	calls      = sync.Pool{New: func() any { return new(call) }}
	roomyCalls = sync.Pool{New: func() any { return &call{isRoomy: true} }}
)

const (
	smallBodyBytes = 2 << 10
	// These are the most memory that a call of each pool keeps.
	smallCallBytes = trifleBytes
	roomyCallBytes = 16 << 20
	// perRequestBytes covers a parsed request, its outcome, and the message of a malformed one.
	perRequestBytes = request.RequestBytes + 400
	// longWorkBytes of text take long enough to parse or to spell that they need a turn.
	longWorkBytes = 64 << 10
)

// callFor returns a call that suits the size of a request's body. The caller releases it.
func callFor(r *http.Request) *call {
	if r.ContentLength <= smallBodyBytes {
		return calls.Get().(*call)
	}
	c := roomyCalls.Get().(*call)
	c.share = shareOf(r)
	c.paid = c.size()
	if !c.share.tryGrow(c.paid) {
		return new(call)
	}
	return c
}

func (s *Server) release(c *call) {
	if c.share != nil {
		c.share.shrink(c.paid)
	}
	for outcome, n := range c.counts {
		if n > 0 {
			s.outcomes[outcome].Add(float64(n))
		}
	}
	clear(c.outcomes)
	c.counts = [outcomeCount]int{}
	c.share = nil
	c.paid = 0
	c.copies = 0
	if c.isRoomy && c.size() <= roomyCallBytes {
		roomyCalls.Put(c)
	} else if c.size() <= smallCallBytes {
		calls.Put(c)
	}
}

// size returns the memory that the call has.
func (c *call) size() int64 {
	return c.copies + int64(cap(c.body)+cap(c.reply)+c.parser.Room()*request.OpBytes+cap(c.outcomes)*perRequestBytes)
}

// payFor takes from the request's share for what the call has, and for so many bytes more.
func (c *call) payFor(more int) error {
	owed := c.size() + int64(more) - c.paid
	if owed <= 0 {
		return nil
	}
	if err := c.share.grow(owed); err != nil {
		return err
	}
	c.paid += owed
	return nil
}

// readBody takes memory as the body arrives, whatever length the caller has declared.
// The content type is ignored, so curl's default works.
func (s *Server) readBody(c *call, r *http.Request, limit int64) (string, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", invalid("the body must not be compressed, and has Content-Encoding %.20q", encoding)
	}
	if r.ContentLength > limit {
		return "", bodyTooLarge(limit)
	}
	c.share = shareOf(r)
	if err := c.receive(r, limit); err != nil {
		return "", err
	}
	c.copies = int64(len(c.body))
	if err := c.payFor(0); err != nil {
		return "", err
	}
	text, err := usertext.Decode(c.body)
	if err != nil {
		return "", malformed(err)
	}
	return codec.View(text), nil
}

func bodyTooLarge(limit int64) error {
	return fmt.Errorf("%w: the body has at most %d bytes", jsonscan.ErrTooLarge, limit)
}

func (c *call) receive(r *http.Request, limit int64) error {
	most := int(limit)
	if r.ContentLength >= 0 {
		most = int(r.ContentLength)
	}
	c.body = c.body[:0]
	if err := c.payFor(0); err != nil {
		return err
	}
	for {
		if len(c.body) == cap(c.body) {
			// The byte beyond the most is room to meet the end, or to learn that there is more.
			if err := c.widenBody(min(max(2*cap(c.body), smallBodyBytes), most+1)); err != nil {
				return err
			}
		}
		n, err := c.share.transfer(receiving, func() (int, error) { return r.Body.Read(c.body[len(c.body):cap(c.body)]) })
		c.body = c.body[:len(c.body)+n]
		switch {
		case len(c.body) > most:
			return bodyTooLarge(limit)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errCutOff):
			return err
		case err != nil:
			return invalid("read the body: %v", err)
		}
	}
}

func (c *call) widenBody(size int) error {
	if err := c.payFor(size - cap(c.body)); err != nil {
		return err
	}
	c.body = append(make([]byte, 0, size), c.body...)
	return nil
}

// fewOps take too little memory to be worth counting exactly.
const fewOps = 2048

// parse pays for the memory that a body's requests take, and calls read to parse them. They have up to so many ops.
func (c *call) parse(body string, maxOps int, read func() ([]world.Request, error)) ([]world.Request, error) {
	ops := min(strings.Count(body, "{"), maxOps) // each op is an object
	if ops > max(c.parser.Room(), fewOps) {
		ops = min(ops, strings.Count(body, `"op"`)) // a slower count, which leaves out most objects in attrs and documents
	}
	if err := c.payFor(max(ops-c.parser.Room(), 0) * request.OpBytes); err != nil {
		return nil, err
	}
	if len(body) > longWorkBytes {
		c.share.takeTurn()
		defer c.share.endTurn()
	}
	c.parser.Reserve(ops)
	requests, err := read()
	if err != nil {
		return nil, malformed(err)
	}
	clear(c.outcomes)
	if len(requests) > cap(c.outcomes) {
		c.outcomes = make([]engine.Outcome, len(requests))
	}
	c.outcomes = c.outcomes[:len(requests)]
	return requests, c.payFor(0)
}

// errNoRoomForReply is not errNoMemory, which tells a client that nothing has happened.
var errNoRoomForReply = fmt.Errorf("%w: the server has no memory for the reply at the moment: try again with the same keys", engine.ErrOutcomeUnknown)

// payForReply makes room for a reply to work that has been done. It does not wait, since the answers are in memory already.
// A reply that is no larger than its request is never refused.
func (c *call) payForReply(size int) error {
	more := int64(size - cap(c.reply))
	if more <= trifleBytes {
		return nil
	}
	if c.share.tryGrow(more) {
		c.paid += more
	} else if more > c.paid {
		return errNoRoomForReply
	}
	return nil
}

// keepOnlyReply gives back what a large call no longer needs while its caller reads.
func (c *call) keepOnlyReply() {
	clear(c.outcomes)
	if c.size() > roomyCallBytes {
		c.body = nil
		c.parser = request.Parser{}
		c.outcomes = nil
		c.copies = 0
	}
	if spare := c.paid - c.size(); spare > trifleBytes {
		c.share.shrink(spare)
		c.paid -= spare
	}
}
