package reply

import (
	"encoding/hex"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/field"
)

// Spill lets a long JSON text leave memory while it is being written. It is called between elements with the text
// so far, and may send that text on. It returns the buffer to append to, which must still end with the same byte.
// A nil Spill keeps the whole text.
type Spill func(text []byte) ([]byte, error)

func (spill Spill) offer(text []byte) ([]byte, error) {
	if spill == nil {
		return text, nil
	}
	return spill(text)
}

// Changes says which of a transaction's events are printed.
type Changes bool

// The feed has only the ledger's events. The journal's dump has all of them.
const (
	LedgerChanges Changes = false
	AllChanges    Changes = true
)

// AppendTransaction appends a transaction's members to the object that dst has open.
func AppendTransaction(dst []byte, tx *world.Transaction, changes Changes, spill Spill) ([]byte, error) {
	dst = jsonscan.TextMember(dst, "key", tx.Key)
	dst = jsonscan.TextMember(dst, "reason", tx.Reason)
	dst = jsonscan.TextMember(dst, "actor", tx.Actor)
	if tx.Once != "" {
		dst = jsonscan.TextMember(dst, "once", tx.Once)
	}
	if tx.Meta != "" {
		dst = append(jsonscan.Name(dst, "meta"), tx.Meta...)
	}
	dst = append(jsonscan.Name(dst, "changes"), '[')
	var e world.Event
	err := tx.EachEvent(&e, func() error {
		if changes == LedgerChanges && !e.InFeed() {
			return nil
		}
		var err error
		dst = appendEvent(jsonscan.Comma(dst), &e)
		dst, err = spill.offer(dst)
		return err
	})
	return append(dst, ']'), err
}

func appendEvent(dst []byte, e *world.Event) []byte {
	dst = append(dst, '{')
	dst = jsonscan.TextMember(dst, "op", e.Kind.String())
	if e.Kind.IsOfHold() {
		return append(appendHoldMembers(dst, e), '}')
	}
	if e.Kind == world.EventDeploy {
		return append(appendDeployMembers(dst, e.Deployment()), '}')
	}
	for f := range field.TextCount {
		// A name's folded form serves only the server's own index.
		if e.HasText(f) && f != field.Folded {
			dst = appendText(dst, f.Spec(), e.Text[f])
		}
	}
	for f := range field.IntCount {
		switch {
		case !e.HasInt(f):
		case f.Spec().Syntax == field.SyntaxFlag:
			dst = jsonscan.BoolMember(dst, f.Spec().Name, true)
		default:
			dst = jsonscan.IntMember(dst, f.Spec().Name, e.Int[f])
		}
	}
	return append(dst, '}')
}

// appendHoldMembers prints an event that begins or ends a hold, whose fields have other names than they have elsewhere.
func appendHoldMembers(dst []byte, e *world.Event) []byte {
	dst = jsonscan.TextMember(dst, "from", e.Text[field.From])
	dst = jsonscan.TextMember(dst, "holder", e.Text[field.Holder])
	dst = jsonscan.TextMember(dst, "hold", e.Text[field.Hold])
	if e.HasInt(field.Time) {
		dst = jsonscan.TextMember(dst, "expires_at", FormatMicros(e.Int[field.Time]))
	}
	if e.HasInt(field.Onto) {
		dst = jsonscan.IntMember(dst, "onto", e.Int[field.Onto])
	}
	return dst
}

// appendDeployMembers names a deployment. It leaves out the catalog, whose scripts not every reader may see.
func appendDeployMembers(dst []byte, d world.Deployment) []byte {
	dst = jsonscan.IntMember(dst, "deployment", d.Number)
	dst = jsonscan.TextMember(dst, "digest", d.Digest)
	dst = jsonscan.IntMember(dst, "version", d.Version)
	if d.Restores != 0 {
		dst = jsonscan.IntMember(dst, "restores", d.Restores)
	}
	return dst
}

// FormatMicros returns a time in Unix microseconds as the API gives times.
func FormatMicros(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02T15:04:05.000000Z")
}

func appendText(dst []byte, spec *field.Spec, value string) []byte {
	switch spec.Syntax {
	case field.SyntaxAttrs, field.SyntaxJSON:
		return append(jsonscan.Name(dst, spec.Name), value...)
	case field.SyntaxHex:
		dst = append(jsonscan.Name(dst, spec.Name), '"')
		dst = hex.AppendEncode(dst, codec.Unview(value))
		return append(dst, '"')
	case field.SyntaxBody:
		return appendBody(jsonscan.Name(dst, spec.Name), value)
	case field.SyntaxPlot:
		return appendPlot(jsonscan.Name(dst, spec.Name), value)
	}
	return jsonscan.TextMember(dst, spec.Name, value)
}

// AppendVec appends a vector as a member of the object that dst has open.
func AppendVec(dst []byte, name string, v space.Vec) []byte {
	dst = append(jsonscan.Name(dst, name), '{')
	dst = appendNumber(dst, "x", int64(v.X))
	dst = appendNumber(dst, "y", int64(v.Y))
	dst = appendNumber(dst, "z", int64(v.Z))
	return append(dst, '}')
}

func appendVecUnlessZero(dst []byte, name string, v space.Vec) []byte {
	if v == (space.Vec{}) {
		return dst
	}
	return AppendVec(dst, name, v)
}

func appendBody(dst []byte, encoded string) []byte {
	body, _ := world.DecodeBody(encoded)
	dst = append(dst, '{')
	if body.Parent != 0 {
		dst = jsonscan.IntMember(dst, "parent", body.Parent)
	}
	dst = AppendVec(dst, "position", body.Motion.Position)
	dst = appendVecUnlessZero(dst, "velocity", body.Motion.Velocity)
	dst = appendVecUnlessZero(dst, "acceleration", body.Motion.Acceleration)
	dst = appendVecUnlessZero(dst, "facing", body.Facing)
	dst = appendVecUnlessZero(dst, "steer", body.Steer)
	return append(dst, '}')
}

func appendPlot(dst []byte, encoded string) []byte {
	plot, _ := world.DecodePlot(encoded)
	dst = append(dst, '{')
	dst = appendNumber(dst, "column", int64(plot.First.X))
	dst = appendNumber(dst, "row", int64(plot.First.Z))
	dst = appendNumber(dst, "width", int64(plot.Width))
	dst = appendNumber(dst, "depth", int64(plot.Depth))
	dst = appendNumber(dst, "height", int64(int32(plot.Height)))
	dst = jsonscan.TextMember(dst, "kind", strings.ToValidUTF8(plot.Kind, "?"))
	dst = jsonscan.BoolMember(dst, "wall", plot.Wall)
	return append(dst, '}')
}
