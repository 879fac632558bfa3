package world

import (
	"slices"
	"unsafe"
)

// These are the memory that a Parser takes for each op and for each request, beside their texts.
const (
	ParsedOpBytes      = int(unsafe.Sizeof(op{}))
	ParsedRequestBytes = int(unsafe.Sizeof(Request{}))
)

// Reserve makes room for so many ops at once. Room that grows in steps takes several times the memory,
// since the earlier requests keep the earlier steps alive.
func (p *Parser) Reserve(ops int) { p.ops = slices.Grow(p.ops[:0], ops) }

// Room returns how many ops the parser has memory for.
func (p *Parser) Room() int { return cap(p.ops) }

// Command returns the first command of the game that the request calls, or "".
func (req *Request) Command() string {
	for i := range req.ops {
		// Other ops keep a name in the same field.
		if op := &req.ops[i]; op.text[fCommand] != "" && ops[op.kind].name == "call" {
			return op.text[fCommand]
		}
	}
	return ""
}

// Reason returns the reason that the request gave.
func (req *Request) Reason() string { return req.reason }
