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

// buffers is the working memory of one HTTP request that has a body. It is pooled, so later requests use it again.
type buffers struct {
	body, reply []byte
	parser      request.Parser
	outcomes    []engine.Outcome
	counts      [outcomeCount]int // transactions by outcome, for the metrics

	share       *share
	reserved    int64 // the bytes that the share holds for these buffers
	copiedBytes int64 // for the copy of the body's text that parsing or forwarding makes
	isLarge     bool  // whether these buffers came from largeBuffers
}

// A request must reserve all the memory of the buffers that it gets, so small requests have a pool of their own.
var (
	smallBuffers = sync.Pool{New: func() any { return new(buffers) }}
	largeBuffers = sync.Pool{New: func() any { return &buffers{isLarge: true} }}
)

const (
	smallBodyBytes = 2 << 10
	// Buffers that have grown beyond these sizes do not go back into their pool.
	maxSmallBuffersBytes = negligibleBytes
	maxLargeBuffersBytes = 16 << 20
	// perRequestBytes covers one parsed world.Request, its outcome, and its error message if it is malformed.
	perRequestBytes = request.RequestBytes + 400
	// longBodyBytes is the size beyond which a body takes long enough to parse that it needs a turn.
	longBodyBytes = 64 << 10
	// fewOps is a number of ops that take too little memory to be worth counting exactly.
	fewOps = 2048
)

// buffersFor returns buffers that suit the size of a request's body. The caller must pass them to releaseBuffers.
func buffersFor(r *http.Request) *buffers {
	if r.ContentLength <= smallBodyBytes {
		return smallBuffers.Get().(*buffers)
	}
	buf := largeBuffers.Get().(*buffers)
	buf.share = shareOf(r)
	buf.reserved = buf.size()
	if !buf.share.tryGrow(buf.reserved) {
		return new(buffers)
	}
	return buf
}

// releaseBuffers adds the request's outcomes to the metrics, releases its memory, and pools the buffers.
func (s *Server) releaseBuffers(buf *buffers) {
	if buf.share != nil {
		buf.share.shrink(buf.reserved)
	}
	for outcome, n := range buf.counts {
		if n > 0 {
			s.outcomes[outcome].Add(float64(n))
		}
	}

	clear(buf.outcomes)
	buf.counts = [outcomeCount]int{}
	buf.share = nil
	buf.reserved = 0
	buf.copiedBytes = 0
	if buf.isLarge && buf.size() <= maxLargeBuffersBytes {
		largeBuffers.Put(buf)
	} else if buf.size() <= maxSmallBuffersBytes {
		smallBuffers.Put(buf)
	}
}

// size returns the bytes of memory that the buffers take.
func (buf *buffers) size() int64 {
	text := cap(buf.body) + cap(buf.reply)
	parsed := buf.parser.Capacity()*request.OpBytes + cap(buf.outcomes)*perRequestBytes
	return buf.copiedBytes + int64(text+parsed)
}

// reserve makes the request's share cover the present size of the buffers, and extra bytes more.
func (buf *buffers) reserve(extra int) error {
	missing := buf.size() + int64(extra) - buf.reserved
	if missing <= 0 {
		return nil
	}
	if err := buf.share.grow(missing); err != nil {
		return err
	}
	buf.reserved += missing
	return nil
}

// readBody returns a request's body, of up to limit bytes. The text is valid only until the buffers are released.
// The content type is ignored, so that curl's default works.
func (buf *buffers) readBody(r *http.Request, limit int64) (string, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", invalid("the body must not be compressed, and has Content-Encoding %.20q", encoding)
	}
	if r.ContentLength > limit {
		return "", bodyTooLarge(limit)
	}
	buf.share = shareOf(r)
	if err := buf.receive(r, limit); err != nil {
		return "", err
	}
	buf.copiedBytes = int64(len(buf.body))
	if err := buf.reserve(0); err != nil {
		return "", err
	}
	text, err := usertext.Decode(buf.body)
	if err != nil {
		return "", malformed(err)
	}
	return codec.View(text), nil
}

func bodyTooLarge(limit int64) error {
	return fmt.Errorf("%w: the body has at most %d bytes", jsonscan.ErrTooLarge, limit)
}

// receive reads the body into buf.body. It reserves memory as the bytes arrive, whatever length the caller declared.
func (buf *buffers) receive(r *http.Request, limit int64) error {
	maxLength := int(limit)
	if r.ContentLength >= 0 {
		maxLength = int(r.ContentLength)
	}
	buf.body = buf.body[:0]
	if err := buf.reserve(0); err != nil {
		return err
	}
	for {
		if len(buf.body) == cap(buf.body) {
			// The byte beyond maxLength is room to read the end of the body, or to learn that there is more.
			doubled := max(2*cap(buf.body), smallBodyBytes)
			if err := buf.growBody(min(doubled, maxLength+1)); err != nil {
				return err
			}
		}
		free := buf.body[len(buf.body):cap(buf.body)]
		n, err := buf.share.transfer(receiving, func() (int, error) { return r.Body.Read(free) })
		buf.body = buf.body[:len(buf.body)+n]
		switch {
		case len(buf.body) > maxLength:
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

func (buf *buffers) growBody(capacity int) error {
	if err := buf.reserve(capacity - cap(buf.body)); err != nil {
		return err
	}
	buf.body = append(make([]byte, 0, capacity), buf.body...)
	return nil
}

// parse reserves memory for the ops in a body, of which there are at most maxOps, and then calls parseBody. It leaves
// room in buf.outcomes for each request that it returns.
func (buf *buffers) parse(body string, maxOps int, parseBody func() ([]world.Request, error)) ([]world.Request, error) {
	ops := min(strings.Count(body, "{"), maxOps) // each op is an object
	if ops > max(buf.parser.Capacity(), fewOps) {
		// This count is slower, but leaves out most of the objects in attrs and documents.
		ops = min(ops, strings.Count(body, `"op"`))
	}
	if err := buf.reserve(max(ops-buf.parser.Capacity(), 0) * request.OpBytes); err != nil {
		return nil, err
	}

	if len(body) > longBodyBytes {
		buf.share.takeTurn()
		defer buf.share.endTurn()
	}
	buf.parser.Reserve(ops)
	requests, err := parseBody()
	if err != nil {
		return nil, malformed(err)
	}

	clear(buf.outcomes)
	if len(requests) > cap(buf.outcomes) {
		buf.outcomes = make([]engine.Outcome, len(requests))
	}
	buf.outcomes = buf.outcomes[:len(requests)]
	return requests, buf.reserve(0)
}

// errNoRoomForReply is for work that has been done. errNoMemory would tell the client that nothing has happened.
var errNoRoomForReply = fmt.Errorf(
	"%w: the server has no memory for the reply at the moment: try again with the same keys", engine.ErrOutcomeUnknown)

// reserveReply reserves memory for the reply to work that has been done. It does not wait, since the answers are in
// memory already. A reply that is no larger than its request is never refused.
func (buf *buffers) reserveReply(size int) error {
	missing := int64(size - cap(buf.reply))
	if missing <= negligibleBytes {
		return nil
	}
	if buf.share.tryGrow(missing) {
		buf.reserved += missing
	} else if missing > buf.reserved {
		return errNoRoomForReply
	}
	return nil
}

// keepOnlyReply releases the memory that a large request does not need while its caller reads the reply.
func (buf *buffers) keepOnlyReply() {
	clear(buf.outcomes)
	if buf.size() > maxLargeBuffersBytes {
		buf.body = nil
		buf.parser = request.Parser{}
		buf.outcomes = nil
		buf.copiedBytes = 0
	}
	if spare := buf.reserved - buf.size(); spare > negligibleBytes {
		buf.share.shrink(spare)
		buf.reserved -= spare
	}
}
