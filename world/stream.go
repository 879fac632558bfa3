package world

import "github.com/worlddb/worldd/internal/encoding/jsonscan"

// Spill lets a long JSON text leave memory while it is being written. It is called between elements with the text
// so far. It may send that on, and returns the buffer to append to, which must still end with the same byte.
// A nil Spill keeps the whole text.
type Spill func(text []byte) ([]byte, error)

func (spill Spill) offer(text []byte) ([]byte, error) {
	if spill == nil {
		return text, nil
	}
	return spill(text)
}

// Size returns about how many bytes the transaction takes in the journal.
func (tx *Tx) Size() int { return len(tx.Meta) + len(tx.answer) + len(tx.events) + len(tx.notices) }

// StreamJSON appends the transaction's members to the object that dst has open. Its changes are the ledger's, or all.
func (tx *Tx) StreamJSON(dst []byte, all bool, spill Spill) ([]byte, error) {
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
	var e event
	err := tx.eachEvent(&e, func() (err error) {
		if !all && !e.kind.inLedger() {
			return nil
		}
		e.has &^= fFolded.bit() // the server's own business
		dst = append(jsonscan.Comma(dst), '{')
		dst = jsonscan.TextMember(dst, "op", events[e.kind].name)
		dst = append(e.appendJSON(dst), '}')
		dst, err = spill.offer(dst)
		return err
	})
	return append(dst, ']'), err
}
