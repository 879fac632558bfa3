package restorelist

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// op is one of an exact request.
type op struct {
	history.Change
	Number    int64  `json:"number,omitempty"`
	IfMissing bool   `json:"if_missing,omitempty"`
	UpTo      bool   `json:"up_to,omitempty"`
	Key       string `json:"key,omitempty"`
	Time      *int64 `json:"time,string,omitempty"`
	Tries     int64  `json:"tries,omitempty"`
	Blob      string `json:"blob,omitempty"`
	Was       string `json:"was,omitempty"`

	// seq is that of the event which it repeats.
	seq uint64
}

// opOf returns the op that repeats an event.
func opOf(c *world.Change, step world.Step, seq uint64) op {
	o := op{Change: history.CopyChange(c), Key: step.Once, Was: step.Was, seq: seq}
	o.Version = 0 // the restored world gives its own
	switch c.Op {
	case "create_account", "create_container":
		o.IfMissing = true // a receipt may have made it
	case "update_item":
		if o.Attrs == nil {
			o.Attrs = json.RawMessage("{}")
		}
	case "end_timer":
		o.Key = step.Timer.Key
	case "set_timer":
		o.Key = step.Timer.Key
		o.Kind = step.TypeSum
		o.Time = &step.Timer.DueMicros
		o.Tries = step.Timer.Tries
		o.Blob = hex.EncodeToString([]byte(step.Timer.Data))
	}
	return o
}

func (o *op) makesStack() bool { return o.Op == "create_item" && !o.TopUp }

func (o *op) isTimer() bool { return o.Op == "set_timer" || o.Op == "end_timer" }

// continues reports whether o makes the next of a run of equal stacks.
func (o *op) continues(run *op) bool {
	if !o.makesStack() || !run.makesStack() || o.Item != run.Item+max(run.Number, 1) {
		return false
	}
	return o.To == run.To && o.Kind == run.Kind && o.Quantity == run.Quantity && o.Slot == run.Slot && bytes.Equal(o.Attrs, run.Attrs)
}

// condense makes one op of each run of equal stacks, so that a large creation fits in a line.
func condense(ops []op) (short []op) {
	for _, o := range ops {
		last := len(short) - 1
		if last >= 0 && o.continues(&short[last]) {
			short[last].Number = max(short[last].Number, 1) + 1
		} else {
			short = append(short, o)
		}
	}
	return short
}

// lineRequest is a line's JSON.
type lineRequest struct {
	Key    string          `json:"key"`
	Held   string          `json:"held,omitempty"`
	Once   string          `json:"once,omitempty"`
	Reason string          `json:"reason,omitempty"`
	Meta   json.RawMessage `json:"meta,omitempty"`
	Exact  bool            `json:"exact"`
	Ops    []op            `json:"ops"`

	// answer is what the original's key remembered, if the line has that key.
	answer []byte
}

// text returns the request as a line of a file.
func (r lineRequest) text() []byte {
	r.Exact = true
	r.Ops = condense(r.Ops)
	if r.answer != nil {
		r.Ops = append(r.Ops, op{Change: history.Change{Op: "answer"}, Blob: hex.EncodeToString(r.answer)})
	}
	if len(r.Ops) == 0 {
		r.Ops = []op{{Change: history.Change{Op: "none"}}}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // its raw values have been stored as JSON, and the caller parses the result
	return text.Bytes()
}

func (r lineRequest) hasTimers() bool {
	return slices.ContainsFunc(r.Ops, func(o op) bool { return o.isTimer() })
}

// onces returns all the deeds that the request uses up.
func (r lineRequest) onces() (deeds []string) {
	if r.Once != "" {
		deeds = append(deeds, r.Once)
	}
	for _, o := range r.Ops {
		if o.Op == "once" {
			deeds = append(deeds, o.Key)
		}
	}
	return deeds
}

// line is a request that the server can read.
type line struct {
	lineRequest
	json   []byte
	parsed world.Request
	// awaited is set if the line of a later revert will ask whether this one was committed.
	awaited bool
}

// newLine returns nil for a request that is beyond the server's limits.
func newLine(r lineRequest) *line {
	// The limit also holds once a line has been given the reason for holding it, which escapes can lengthen sixfold.
	const heldRoom = 8 * world.MaxHeldBytes
	l := &line{lineRequest: r, json: r.text()}
	if len(l.json) > world.MaxExactBytes-heldRoom {
		return nil
	}
	l.parsed = new(request.Parser).Parse(string(l.json))[0]
	if l.parsed.Err != nil {
		return nil
	}
	return l
}

// openings has the creation of each account and container that has come since the point, by holder.
type openings map[string]op

func (opened openings) note(o op) {
	switch o.Op {
	case "create_account", "create_container":
		o.seq = 0
		opened[o.Account+o.Holder] = o
	case "delete_container":
		delete(opened, o.Holder)
	}
}

// neededBy returns the creations of the new accounts and containers that ops give to and do not make.
// With those before its ops, a receipt can be submitted without the lines that came before it.
func (opened openings) neededBy(ops []op) (creations []op) {
	made := map[string]bool{}
	for _, o := range ops {
		target := o.To + o.Account + o.Holder
		if o.Op == "create_account" || o.Op == "create_container" {
			made[target] = true
		}
		for _, holder := range slices.Compact([]string{history.AccountOf(target), target}) {
			creation, isNew := opened[holder]
			if isNew && !made[holder] {
				creations = append(creations, creation)
				made[holder] = true
			}
		}
	}
	return creations
}
