package world

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// Request is a transaction that has been parsed but not decided.
type Request struct {
	Key   string
	Actor string // set by whoever authenticated the caller
	// Err says why the request is malformed; then it must not be executed.
	// It holds jsonscan.ErrTooLarge if a limit of size or count is the cause.
	Err error
	// ErrOp is the position of the op that Err is about, or -1.
	ErrOp int

	once, reason, meta string
	ops                []op
	hash               requestHash
	// exact marks a line of a restore's list, whose ops are exactOps.
	exact bool
}

// OpOutside returns the position and the name of the first op that is not among these, or -1.
func (req *Request) OpOutside(names []string) (int, string) {
	for i := range req.ops {
		if name := ops[req.ops[i].kind].name; !slices.Contains(names, name) {
			return i, name
		}
	}
	return -1, ""
}

// IsExact reports whether the request is a line of a restore's list.
func (req *Request) IsExact() bool { return req.exact }

// HasOnce reports whether success would use one up.
func (req *Request) HasOnce() bool { return req.once != "" }

// requestHash tells a retry from another request under the same key. Keys are kept
// for ever, so what goes into it is a stored format.
type requestHash [16]byte

// Parser reads requests from JSON. They alias the text and the parser, until its next call.
type Parser struct {
	scan     jsonscan.Scanner
	requests []Request
	ops      []op
	hashBuf  []byte
	// exact is set while it reads a request that is known to be exact.
	exact bool
}

func (p *Parser) reset(text string) {
	p.scan = jsonscan.New(text)
	p.requests = p.requests[:0]
	p.ops = p.ops[:0]
}

// Parse reads one transaction, and returns it as a list of one.
func (p *Parser) Parse(text string) []Request {
	p.reset(text)
	req := p.request()
	p.scan.End()
	req.Err = p.scan.Err()
	return p.requests
}

// ParseBatch reads {"txs": [...]}. A malformed transaction fails alone, unless it is not even JSON.
func (p *Parser) ParseBatch(text string) ([]Request, error) {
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
		s.Array(p.batchElement)
	})
	s.End()
	if !given {
		s.Fail(errors.New(`the field "txs" is missing`))
	}
	return p.requests, s.Err()
}

func (p *Parser) batchElement() {
	if len(p.requests) == MaxBatchTxs {
		p.scan.Fail(fmt.Errorf("%w: a batch has at most %d transactions", jsonscan.ErrTooLarge, MaxBatchTxs))
		return
	}
	start := p.scan
	opCount := len(p.ops)
	req := p.request()
	req.Err = p.scan.Err()
	if req.Err != nil {
		p.scan = start
		p.ops = p.ops[:opCount]
		p.scan.Skip()
	}
	if len(p.ops) > MaxBatchOps {
		p.scan.Fail(fmt.Errorf("%w: a batch has at most %d ops in all", jsonscan.ErrTooLarge, MaxBatchOps))
	}
}

var requestFields = []string{"key", "ops", "reason", "once", "meta", "exact", "held"}

// request reads a request as an ordinary one, and then again if it is exact: that field may follow the ops.
func (p *Parser) request() *Request {
	start := p.scan
	opCount := len(p.ops)
	req := p.requestObject()
	if !req.exact && (p.scan.Err() == nil || !saysExact(start)) {
		return req
	}
	p.scan = start
	p.ops = p.ops[:opCount]
	p.requests = p.requests[:len(p.requests)-1]
	p.exact = true
	req = p.requestObject()
	p.exact = false
	if p.scan.Err() == nil {
		p.scan.Fail(checkNewIDs(req.ops))
		p.scan.Fail(req.adoptHash())
	}
	return req
}

func saysExact(ahead jsonscan.Scanner) (exact bool) {
	ahead.Object(func(name string) {
		if ahead.Skip() == "true" && name == "exact" {
			exact = true
		}
	})
	return exact
}

func (p *Parser) requestObject() *Request {
	p.requests = append(p.requests, Request{ErrOp: -1})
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
			p.requestField(req, name, start)
		}
	})
	switch {
	case s.Err() != nil:
	case req.Key == "":
		s.Fail(errors.New(`the field "key" is missing: it names this attempt, so that a retry is safe`))
	case len(req.ops) == 0:
		s.Fail(errors.New(`the field "ops" is missing or empty`))
	default:
		p.hash(req)
	}
	return req
}

func (p *Parser) requestField(req *Request, name string, start int) {
	s := &p.scan
	if s.Null() {
		return
	}
	switch name {
	case "key":
		req.Key = readLabel(s, 1)
	case "once":
		req.once = readLabel(s, 1)
	case "reason":
		req.reason = readLabel(s, 0)
	case "meta":
		req.meta = s.Canonical(MaxMetaBytes)
	case "exact":
		req.exact = s.Bool()
	case "held":
		if len(s.Text()) > MaxHeldBytes || !p.exact {
			s.Fail(fmt.Errorf("only an exact request has it, with at most %d bytes", MaxHeldBytes))
		}
	case "ops":
		p.opList(req, start)
		return
	}
	s.Blame(name)
}

func (p *Parser) opList(req *Request, start int) {
	s := &p.scan
	first := len(p.ops)
	maxOps := MaxOps
	maxBytes := MaxTxBytes
	if p.exact {
		maxOps = MaxExactOps
		maxBytes = MaxExactBytes
	}
	s.Array(func() {
		i := len(p.ops) - first
		if i == maxOps {
			s.Fail(fmt.Errorf("%w: a transaction has at most %d ops", jsonscan.ErrTooLarge, maxOps))
			return
		}
		p.ops = append(p.ops, op{kind: -1})
		p.op(&p.ops[first+i], p.ops[first:first+i])
		if s.Err() != nil {
			req.ErrOp = i
			s.Blame("op " + strconv.Itoa(i))
		}
		if s.Offset()-start > maxBytes {
			s.Fail(fmt.Errorf("%w: a transaction has at most %d bytes", jsonscan.ErrTooLarge, maxBytes))
		}
	})
	req.ops = p.ops[first:]
}

func (p *Parser) op(o *op, earlier []op) {
	s := &p.scan
	var seen fieldSet
	var names [textFieldCount]string
	s.Object(func(name string) {
		if name == "op" {
			p.opKind(o)
			return
		}
		field := p.opField(o, name, &names)
		if seen&field != 0 {
			s.Fail(jsonscan.Repeated(name))
		}
		seen |= field
	})
	if s.Err() == nil {
		s.Fail(o.check(earlier, &names))
	}
}

func (p *Parser) opKind(o *op) {
	s := &p.scan
	if o.kind >= 0 {
		s.Fail(jsonscan.Repeated("op"))
	}
	name := s.Text()
	specs := ordinaryOps
	first := 0
	if p.exact {
		specs = exactOps
		first = len(ordinaryOps)
	}
	position := slices.IndexFunc(specs, func(spec opSpec) bool { return spec.name == name })
	if position >= 0 {
		o.kind = first + position
		return
	}
	var known []string
	for _, spec := range specs {
		known = append(known, spec.name)
	}
	s.Fail(fmt.Errorf("unknown op %.60q; the ops are %s", name, strings.Join(known, ", ")))
}

// opField reads one field. A null counts as leaving it out, except in a document's value.
func (p *Parser) opField(o *op, name string, names *[textFieldCount]string) fieldSet {
	s := &p.scan
	for i := range textFields {
		if f, spec := textField(i), &textFields[i]; spec.read != nil && (spec.name == name || isSpelling(name, f)) {
			names[f] = name
			if f == fValue || !s.Null() {
				o.setText(f, spec.read(s))
			}
			s.Blame(name)
			return f.bit()
		}
	}
	for i := range numFields {
		if f, spec := numField(i), &numFields[i]; spec.name == name && spec.read != nil {
			if !s.Null() {
				o.setNum(f, spec.read(s))
			}
			s.Blame(name)
			return f.bit()
		}
	}
	s.Fail(jsonscan.Unknown(name))
	return 0
}

func (o *op) check(earlier []op, names *[textFieldCount]string) error {
	if o.kind < 0 {
		return errors.New(`the field "op" is missing`)
	}
	spec := &ops[o.kind]
	for _, f := range [...]textField{fName, fAccount, fValue} {
		if names[f] != "" && names[f] != spec.spell(f.bit()) {
			return fmt.Errorf("%s has no field %q", spec.name, names[f])
		}
	}
	if extra := o.has &^ (spec.required | spec.optional); extra != 0 {
		return fmt.Errorf("%s has no field %q", spec.name, extra.first())
	}
	if missing := spec.required &^ o.has; missing != 0 {
		return fmt.Errorf("%s needs the field %q", spec.name, spec.spell(missing))
	}
	for _, f := range [...]numField{fItem, fOnto} {
		if ref := -o.num[f] - 1; ref >= 0 && (ref >= int64(len(earlier)) || !strings.HasSuffix(ops[earlier[ref].kind].name, "_item")) {
			return fmt.Errorf("%s: $%d is not an earlier op that gives an item", numFields[f].name, ref)
		}
	}
	if spec.check != nil {
		if err := spec.check(&o.fields); err != nil {
			return fmt.Errorf("%s: %w", spec.name, err)
		}
	}
	return nil
}

func (p *Parser) hash(req *Request) {
	b := codec.AppendString(codec.AppendString(codec.AppendString(p.hashBuf[:0], req.once), req.reason), req.meta)
	for i := range req.ops {
		b = req.ops[i].encode(codec.AppendString(b, ops[req.ops[i].kind].name))
	}
	sum := sha256.Sum256(b)
	p.hashBuf = b
	req.hash = requestHash(sum[:len(req.hash)])
}
