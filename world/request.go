package world

import (
	"crypto/sha256"
	"iter"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Request is a transaction that a caller has asked for, and that has not been decided yet.
// Package request reads one from JSON.
type Request struct {
	Key    string // names this attempt, so that a retry gets the first answer
	Once   string // an optional once key, which only one transaction can succeed with
	Reason string
	Meta   string // canonical JSON, or empty
	Actor  string // set by whoever authenticated the caller
	Ops    []Op
	// IssuedAt is the key's date in Unix seconds, or 0 for a key that is kept for ever. It is no part of the hash.
	IssuedAt int64
	// Exact marks a line of a restore list, whose ops are among ExactOps.
	Exact bool

	// Err says why the request is malformed. Such a request must not be executed.
	// Err holds jsonscan.ErrTooLarge if a limit of size or count is the cause.
	Err error
	// ErrOp is the position of the op that Err is about, or -1.
	ErrOp int

	hash requestHash
}

// requestHash tells a retry from another request under the same key. Keys are kept
// for ever, so what goes into the hash is a stored format.
type requestHash [16]byte

// Seal checks a request whose ops have all been added, and computes its hash. It must come before Execute.
// It uses scratch as a buffer, and returns the buffer for the next call.
func (req *Request) Seal(scratch []byte) ([]byte, error) {
	// A date inside the key wins, so that every retry has the same date whether or not it repeats issued_at.
	if date, isDated := KeyDate(req.Key); isDated {
		req.IssuedAt = date
	}
	hashed := codec.AppendString(scratch[:0], req.Once)
	hashed = codec.AppendString(hashed, req.Reason)
	hashed = codec.AppendString(hashed, req.Meta)
	for i := range req.Ops {
		hashed = codec.AppendString(hashed, req.Ops[i].Spec.Name)
		hashed = req.Ops[i].Append(hashed)
	}
	sum := sha256.Sum256(hashed)
	req.hash = requestHash(sum[:len(req.hash)])

	if !req.Exact {
		return hashed, nil
	}
	if err := checkNewIDs(req.Ops); err != nil {
		return hashed, err
	}
	return hashed, req.adoptHash()
}

// OpOutside returns the position and the name of the first op whose name is not in names, or -1 if there is none.
func (req *Request) OpOutside(names []string) (int, string) {
	for i := range req.Ops {
		if name := req.Ops[i].Spec.Name; !slices.Contains(names, name) {
			return i, name
		}
	}
	return -1, ""
}

// Command returns the first command of the game that the request calls, or "".
func (req *Request) Command() string {
	for i := range req.Ops {
		// Other ops keep a name in the same field.
		if op := &req.Ops[i]; op.Text[field.Command] != "" && op.Spec.Name == "call" {
			return op.Text[field.Command]
		}
	}
	return ""
}

// Accounts iterates over the accounts that the request's ops need awake. An account may appear more than once.
func (req *Request) Accounts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range req.Ops {
			op := &req.Ops[i]
			for _, which := range field.Holders {
				if op.Text[which] != "" && op.Spec.Name != "create_account" && !yield(AccountOf(op.Text[which])) {
					return
				}
			}
		}
	}
}
