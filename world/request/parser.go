// Package request reads the JSON of transactions into the world's requests.
//
// It finds every fault that shows without the world's state, and enforces each limit on a request's size.
// It copies nothing: a request aliases its text. The ops and their fields come from packages world and field, so a new
// op needs a change here only if it gives or takes an item as "$N" (see checkOp).
//
// The package is no part of worldd's API promise, and may change in any release.
package request

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// OpBytes and RequestBytes are the memory that a Parser takes for each op and for each request, beside their texts.
const (
	OpBytes      = int(unsafe.Sizeof(world.Op{}))
	RequestBytes = int(unsafe.Sizeof(world.Request{}))
)

// Parser reads requests from JSON. The requests alias the text and the parser's memory, so they are valid only until
// the parser's next call. The zero value is ready to use.
type Parser struct {
	scan     jsonscan.Scanner
	requests []world.Request
	ops      []world.Op
	hashBuf  []byte
	// exact is set while the parser reads a request that is known to be exact.
	exact bool
}

func (p *Parser) reset(text string) {
	p.scan = jsonscan.New(text)
	p.requests = p.requests[:0]
	p.ops = p.ops[:0]
}

// Reserve allocates memory for a number of ops at once. Growing it step by step would take several times as much,
// since the earlier requests of a batch keep the earlier allocations alive.
func (p *Parser) Reserve(ops int) { p.ops = slices.Grow(p.ops[:0], ops) }

// Capacity returns how many ops the parser has memory for.
func (p *Parser) Capacity() int { return cap(p.ops) }

// Parse reads one transaction, and returns it as a list of one request. Any fault is in that request's Err.
func (p *Parser) Parse(text string) []world.Request {
	p.reset(text)
	req := p.readRequest()
	p.scan.End()
	req.Err = p.scan.Err()
	return p.requests
}

// ParseBatch reads {"txs": [...]}. A malformed transaction fails alone, with the fault in its request's Err,
// unless it is not even JSON.
func (p *Parser) ParseBatch(text string) ([]world.Request, error) {
	p.reset(text)
	s := &p.scan
	given := false
	s.Object(func(name string) {
		switch {
		case name != "txs":
			s.Fail(jsonscan.Unknown(name))
		case given:
			s.Fail(jsonscan.Repeated(name))
		}
		given = true
		s.Array(p.readBatchElement)
	})
	s.End()
	if !given {
		s.Fail(errors.New(`the field "txs" is missing`))
	}
	return p.requests, s.Err()
}

// readBatchElement reads one transaction of a batch. If that is malformed, it rewinds the scanner and skips over it.
func (p *Parser) readBatchElement() {
	if len(p.requests) == world.MaxBatchTxs {
		p.scan.Fail(fmt.Errorf("%w: a batch has at most %d transactions", jsonscan.ErrTooLarge, world.MaxBatchTxs))
		return
	}
	start := p.scan
	opCount := len(p.ops)
	req := p.readRequest()
	req.Err = p.scan.Err()
	if req.Err != nil {
		p.scan = start
		p.ops = p.ops[:opCount]
		p.scan.Skip()
	}
	if len(p.ops) > world.MaxBatchOps {
		p.scan.Fail(fmt.Errorf("%w: a batch has at most %d ops in all", jsonscan.ErrTooLarge, world.MaxBatchOps))
	}
}

var requestFields = []string{"key", "ops", "reason", "once", "meta", "issued_at", "exact", "held"}

// readRequest reads a request as an ordinary one, and then again if it turns out to be exact.
// An exact request has other ops, but the field that says so may follow them.
func (p *Parser) readRequest() *world.Request {
	start := p.scan
	opCount := len(p.ops)
	req := p.readRequestObject()
	if !req.Exact && (p.scan.Err() == nil || !saysExact(start)) {
		return req
	}
	p.scan = start
	p.ops = p.ops[:opCount]
	p.requests = p.requests[:len(p.requests)-1]
	p.exact = true
	req = p.readRequestObject()
	p.exact = false
	return req
}

// saysExact reports whether the object that a copy of the scanner is at has "exact": true.
func saysExact(ahead jsonscan.Scanner) (exact bool) {
	ahead.Object(func(name string) {
		if ahead.Skip() == "true" && name == "exact" {
			exact = true
		}
	})
	return exact
}

func (p *Parser) readRequestObject() *world.Request {
	p.requests = append(p.requests, world.Request{ErrOp: -1})
	s := &p.scan
	req := &p.requests[len(p.requests)-1]
	start := s.Offset()
	seen := 0
	s.Object(func(name string) {
		i := slices.Index(requestFields, name)
		switch {
		case i < 0:
			s.Fail(jsonscan.Unknown(name))
		case seen&(1<<i) != 0:
			s.Fail(jsonscan.Repeated(name))
		default:
			seen |= 1 << i
			p.readRequestField(req, name, start)
		}
	})
	switch {
	case s.Err() != nil:
	case req.Key == "":
		s.Fail(errors.New(`the field "key" is missing: it names this attempt, so that a retry is safe`))
	case len(req.Ops) == 0:
		s.Fail(errors.New(`the field "ops" is missing or empty`))
	case req.Exact == p.exact: // otherwise the caller reads the request again
		var err error
		p.hashBuf, err = req.Seal(p.hashBuf)
		s.Fail(err)
	}
	return req
}

// readRequestField reads the value of one of requestFields. start is the offset at which the request begins.
func (p *Parser) readRequestField(req *world.Request, name string, start int) {
	s := &p.scan
	if s.Null() {
		return
	}
	switch name {
	case "key":
		req.Key = readLabel(s, 1)
	case "once":
		req.Once = readLabel(s, 1)
	case "reason":
		req.Reason = readLabel(s, 0)
	case "meta":
		req.Meta = s.Canonical(world.MaxMetaBytes)
	case "issued_at":
		req.IssuedAt = readDate(s)
	case "exact":
		req.Exact = s.Bool()
	case "held":
		if len(s.Text()) > world.MaxHeldBytes || !p.exact {
			s.Fail(fmt.Errorf("only an exact request has it, with at most %d bytes", world.MaxHeldBytes))
		}
	case "ops":
		p.readOps(req, start)
		return
	}
	s.Blame(name)
}

func (p *Parser) readOps(req *world.Request, start int) {
	s := &p.scan
	first := len(p.ops)
	maxOps := world.MaxOps
	maxBytes := world.MaxTxBytes
	if p.exact {
		maxOps = world.MaxExactOps
		maxBytes = world.MaxExactBytes
	}
	s.Array(func() {
		i := len(p.ops) - first
		if i == maxOps {
			s.Fail(fmt.Errorf("%w: a transaction has at most %d ops", jsonscan.ErrTooLarge, maxOps))
			return
		}
		p.ops = append(p.ops, world.Op{})
		p.readOp(&p.ops[first+i], p.ops[first:first+i])
		if s.Err() != nil {
			req.ErrOp = i
			s.Blame("op " + strconv.Itoa(i))
		}
		if s.Offset()-start > maxBytes {
			s.Fail(fmt.Errorf("%w: a transaction has at most %d bytes", jsonscan.ErrTooLarge, maxBytes))
		}
	})
	req.Ops = p.ops[first:]
}
