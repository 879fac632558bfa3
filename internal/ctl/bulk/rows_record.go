package bulk

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world/schema"
)

// A table's row has no document in which to record its import, so the record is in onces and keys. Both outlive the
// row, and both are stored formats.
//
// A once says that the import has dealt with some content:
//
//	import:NAME:row:DIGEST       the first time; an account's once has a number in place of "row"
//	import:NAME:row:DIGEST:2     the second time, after a correction had put something else there
//
// The keys number the import's attempts to write one row, whatever the content. Their stored answers have the versions
// that the import wrote, and so tell its writes from the game's.
//
//	import:NAME:write:DIGEST:0   the digest is of the table's name and the row's key
//	import:NAME:merge:DIGEST:0   a write that kept some of what the game had written

// rowDigestBytes is how much of a SHA-256 is in a once or a key.
const rowDigestBytes = 16

type rowDigest [rowDigestBytes]byte

// newDigest hashes some texts, none of which can contain a NUL.
func newDigest(first string, others ...string) rowDigest {
	text := []byte(first)
	for _, other := range others {
		text = append(append(text, 0), other...)
	}
	sum := sha256.Sum256(text)
	return rowDigest(sum[:rowDigestBytes])
}

// content identifies what a file says of a row.
type content struct {
	// values leaves out the fields that are zero, so that it stays the same when the table gains a field.
	values rowDigest
	// correction also has the names of the fields that are zero, if the file leaves other fields out. Otherwise setting
	// one field to zero would pass for a repeat of setting another.
	correction rowDigest
}

// contentOf returns the content of a row whose file gives only some of its cells.
func (t *worldTable) contentOf(key, owner string, cells []schema.Cell, hasField []bool) content {
	given := make([]schema.Cell, len(cells))
	var zeros []string
	for i, field := range t.Fields {
		if hasField[i] {
			given[i] = cells[i]
		}
		if hasField[i] && cells[i] == (schema.Cell{}) {
			zeros = append(zeros, field.Name)
		}
	}
	texts := []string{key, owner, string(t.AppendJSON(nil, given, schema.NonZero))}
	c := content{values: newDigest(t.Name, texts...)}
	c.correction = c.values
	if len(zeros) > 0 && slices.Contains(hasField, false) {
		c.correction = newDigest(t.Name, append(texts, zeros...)...)
	}
	return c
}

// onceName returns the once for some content that the import has dealt with a number of times before.
func (im *Import) onceName(digest rowDigest, before int) string {
	once := "import:" + im.options.Name + ":row:" + hex.EncodeToString(digest[:])
	if before > 0 {
		once += ":" + strconv.Itoa(before+1)
	}
	return once
}

// onceOf returns the once that a row's transaction uses up.
func (im *Import) onceOf(r *row) string {
	if r.version == 0 {
		return im.onceName(r.content.values, r.uses.values)
	}
	return im.onceName(r.content.correction, r.uses.correction)
}

// contentUses says how often the import has dealt with some content, by each of its digests, and when it last did.
type contentUses struct {
	values, correction int
	lastSeq            uint64 // or 0 for never
}

func (im *Import) findUses(ctx context.Context, c content) (uses contentUses, err error) {
	count := func(digest rowDigest) (int, error) {
		for n := 0; ; n++ {
			use, err := im.client.LookupOnce(ctx, im.onceName(digest, n))
			if errors.Is(err, client.ErrNotFound) {
				return n, nil
			}
			if err != nil {
				return n, err
			}
			uses.lastSeq = max(uses.lastSeq, use.Seq)
		}
	}
	uses.values, err = count(c.values)
	uses.correction = uses.values
	if err == nil && c.correction != c.values {
		uses.correction, err = count(c.correction)
	}
	return uses, err
}

// attempt names one of the import's attempts to write a row.
type attempt struct {
	isMerge bool
	number  int
}

func (im *Import) keyOf(t *worldTable, r *row, a attempt) string {
	series := "write"
	if a.isMerge {
		series = "merge"
	}
	return fmt.Sprintf("import:%s:%s:%x:%d", im.options.Name, series, newDigest(t.Name, r.key), a.number)
}

// lastWrite is the last write of a row in one series of attempts. Its seq and version are 0 if there has been none.
type lastWrite struct {
	seq     uint64
	version int64
	next    attempt // the first that is unused
}

func (im *Import) findLastWrite(ctx context.Context, t *worldTable, r *row, isMerge bool) (lastWrite, error) {
	last := lastWrite{next: attempt{isMerge: isMerge}}
	for ; ; last.next.number++ {
		receipt, err := im.client.Lookup(ctx, im.keyOf(t, r, last.next))
		switch refusal, _ := errors.AsType[*client.Error](err); {
		case err == nil && len(receipt.Results) > 0:
			last.seq = receipt.Seq
			last.version = receipt.Results[0].Version
		case errors.Is(err, client.ErrNotFound):
			return last, nil
		case err != nil && (refusal == nil || refusal.Seq == 0):
			return last, err
		}
	}
}

// precedent is what the import has done with a row's content before.
type precedent uint8

const (
	// neverImported means that the import has not dealt with the content.
	neverImported precedent = iota
	// importedBefore means that it has, and that the run is a repeat.
	importedBefore
	// superseded means that a later run has written something else, so the content is a correction again.
	superseded
	// contested is like superseded, but the correction would undo something that the game has done since.
	contested
)

// findPrecedent sets a row's uses, precedent and attempt.
func (im *Import) findPrecedent(ctx context.Context, t *worldTable, r *row) (err error) {
	r.uses, err = im.findUses(ctx, r.content)
	if r.uses.lastSeq != 0 {
		r.precedent = importedBefore
	}
	isFirstWrite := r.version == 0 && r.precedent == neverImported
	if err != nil || !im.options.Replace || r.isPresent() || isFirstWrite {
		return err
	}

	write, err := im.findLastWrite(ctx, t, r, false)
	if err != nil {
		return err
	}
	merge, err := im.findLastWrite(ctx, t, r, true)
	if err != nil {
		return err
	}
	last := write
	if merge.seq > write.seq {
		last = merge
	}
	isImportsOwn := r.version != 0 && r.version == last.version
	r.attempt = write.next
	if r.keepsSome && !isImportsOwn {
		r.attempt = merge.next
	}

	switch {
	case r.precedent == neverImported, last.seq <= r.uses.lastSeq && !isImportsOwn:
	case !isImportsOwn:
		r.precedent = contested
	case merge.seq <= r.uses.lastSeq:
		r.precedent = superseded
	default:
		// The row may still have values of the game's, so the last write must have given all that this one changes.
		r.precedent, err = im.findPrecedentAfterMerge(ctx, r, last.seq)
	}
	return err
}

// findPrecedentAfterMerge returns superseded if the transaction at a seq wrote all that a row would overwrite.
func (im *Import) findPrecedentAfterMerge(ctx context.Context, r *row, seq uint64) (precedent, error) {
	for _, c := range r.overwrites {
		uses, err := im.findUses(ctx, c)
		if err != nil || uses.lastSeq == seq {
			return superseded, err
		}
	}
	return contested, nil
}
