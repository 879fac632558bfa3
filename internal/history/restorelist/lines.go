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

// op is an op of an exact request, which is a request that repeats events with their original ids.
type op struct {
	history.Change
	Number    int64  `json:"number,omitempty"`
	IfMissing bool   `json:"if_missing,omitempty"`
	UpTo      bool   `json:"up_to,omitempty"`
	OverCap   bool   `json:"over_cap,omitempty"`
	Time      *int64 `json:"time,string,omitempty"`
	Tries     int64  `json:"tries,omitempty"`
	Blob      string `json:"blob,omitempty"`
	Was       string `json:"was,omitempty"`

	// seq is the seq of the event that the op repeats.
	seq uint64
	// source is set if the op begins a hold, takes from it or ends it. It is that hold's source.
	source string
}

// opOf returns the op that repeats an event.
func opOf(c *world.Change, step world.Step, seq uint64) op {
	o := op{Change: history.CopyChange(c), Was: step.Was, OverCap: step.OverCap, seq: seq}
	o.Version = 0 // the restored world assigns its own versions
	o.Old = nil   // Was stands for it
	if step.Hold != nil {
		o.nameHold(step)
	}
	if step.Progress != nil {
		o.setProgress(step.Progress)
	}
	switch c.Op {
	case "once":
		o.Key = step.Once
	case "delete_row":
		o.Owner = "" // Was covers the owner too
	case "create_account", "create_container":
		o.IfMissing = true // the line of a receipt may have created it already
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

// continues reports whether o creates the next stack in a run of equal stacks with consecutive ids.
func (o *op) continues(run *op) bool {
	if !o.makesStack() || !run.makesStack() || o.Item != run.Item+max(run.Number, 1) {
		return false
	}
	samePlace := o.To == run.To && o.Slot == run.Slot
	sameGoods := o.Kind == run.Kind && o.Quantity == run.Quantity && bytes.Equal(o.Attrs, run.Attrs)
	return samePlace && sameGoods
}

// condense replaces each run of equal stacks by one op, so that a large creation fits in a line.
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
	Key      string          `json:"key"`
	IssuedAt string          `json:"issued_at,omitempty"`
	Held     string          `json:"held,omitempty"`
	Once     string          `json:"once,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Meta     json.RawMessage `json:"meta,omitempty"`
	Exact    bool            `json:"exact"`
	Ops      []op            `json:"ops"`

	// answer is the answer that was stored under the original's key, if the line has that key.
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

// hasTimers reports whether the request needs the restored world's timers to be held, which holds deploy steps too.
func (r lineRequest) hasTimers() bool {
	return slices.ContainsFunc(r.Ops, func(o op) bool { return o.isTimer() || o.isStep() })
}

// onces returns all the once keys that the request uses up.
func (r lineRequest) onces() (keys []string) {
	if r.Once != "" {
		keys = append(keys, r.Once)
	}
	for _, o := range r.Ops {
		if o.Op == "once" {
			keys = append(keys, o.Key)
		}
	}
	return keys
}

// line is a request that is within the server's limits, with its JSON and its parsed form.
type line struct {
	lineRequest
	json   []byte
	parsed world.Request
	// awaited is set if the line of a later revert will ask whether this one was committed.
	awaited bool
}

// newLine encodes and parses a request. It returns nil if the request is beyond the server's limits.
func newLine(r lineRequest) *line {
	// The line must still fit once it has been given a reason for being held back, which escapes can lengthen
	// sixfold.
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

// creations has, by holder, the op that creates each account and container that is newer than the point.
type creations map[string]op

func (created creations) note(o op) {
	switch o.Op {
	case "create_account", "create_container":
		o.seq = 0
		created[o.Account+o.Holder] = o
	case "delete_container":
		delete(created, o.Holder)
	}
}

// neededBy returns the ops that create the new accounts and containers which ops give to but do not create. With
// those in front of its own ops, a receipt can be submitted without the lines that came before it.
func (created creations) neededBy(ops []op) (needed []op) {
	made := map[string]bool{}
	for _, o := range ops {
		target := o.To + o.Account + o.Holder + o.Owner
		if o.Op == "create_account" || o.Op == "create_container" {
			made[target] = true
		}
		for _, holder := range slices.Compact([]string{history.AccountOf(target), target}) {
			creation, isNew := created[holder]
			if isNew && !made[holder] {
				needed = append(needed, creation)
				made[holder] = true
			}
		}
	}
	return needed
}
