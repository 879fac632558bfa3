package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/worlddb/worldd/internal/codec"
	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/jsonscan"
	"github.com/worlddb/worldd/internal/usertext"
	"github.com/worlddb/worldd/internal/world"
)

// call is the memory of one request to /v1/tx or /v1/batch, which the next can use again.
type call struct {
	body, reply []byte
	charged     int64 // to the budget of body bytes
	parser      world.Parser
	outcomes    []engine.Outcome
	counts      [outcomeCount]int
}

var calls = sync.Pool{New: func() any { return new(call) }}

// pooledBytes is the largest body whose call is kept for reuse.
const pooledBytes = 1 << 20

func (s *Server) release(c *call) {
	s.bodyBytes.give(c.charged)
	for outcome, n := range c.counts {
		if n > 0 {
			s.outcomes[outcome].Add(float64(n))
		}
	}
	if cap(c.body) <= pooledBytes && cap(c.reply) <= pooledBytes {
		clear(c.outcomes)
		c.charged, c.counts = 0, [outcomeCount]int{}
		calls.Put(c)
	}
}

// readBody checks the size, and takes it from the budget, before it spends the memory.
// The content type is ignored, so curl's default works.
func (s *Server) readBody(c *call, r *http.Request, limit int64) (string, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", invalid("the body must not be compressed, and has Content-Encoding %.20q", encoding)
	}
	c.body = c.body[:0]
	for want := max(r.ContentLength, 512); ; want = min(2*c.charged, limit) {
		if want > limit || int64(len(c.body)) > limit {
			return "", fmt.Errorf("%w: the body has at most %d bytes", jsonscan.ErrTooLarge, limit)
		}
		want++ // room to meet the end
		if !s.bodyBytes.take(want - c.charged) {
			return "", overloaded("request bodies")
		}
		c.charged, c.body = want, slices.Grow(c.body, int(want)-len(c.body))
		for int64(len(c.body)) < want {
			n, err := r.Body.Read(c.body[len(c.body):want])
			if c.body = c.body[:len(c.body)+n]; errors.Is(err, io.EOF) && int64(len(c.body)) <= limit {
				text, err := usertext.Decode(c.body)
				if err != nil {
					return "", malformed(err)
				}
				return codec.View(text), nil
			} else if err != nil && !errors.Is(err, io.EOF) {
				return "", invalid("read the body: %v", err)
			}
		}
	}
}
