package api

import (
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

// MaxExports bounds the exports that a node sends at once.
const MaxExports = 2

// getExport sends a line with the seq, a line for each account, and a line that ends the list.
func (s *Server) getExport(w http.ResponseWriter, r *http.Request) error {
	if err := s.catchUp(r); err != nil {
		return err
	}
	sh := shareOf(r)
	if err := sh.takeSlot(&s.exports, "exports"); err != nil {
		return err
	}
	// A page of blobs is in memory at a time.
	if err := sh.grow(2 * world.PageBytes); err != nil {
		return err
	}
	export, err := s.node.Committed.Freeze()
	if err != nil {
		return err
	}
	defer export.Close()
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // without it, a long export breaks off
	out := newLineStream(w)
	out.text = jsonscan.IntMember([]byte{'{'}, "seq", export.Seq)
	out.text = jsonscan.IntMember(out.text, "accounts_in_world", export.World.AccountCount())
	err = out.endLine()
	if err == nil {
		err = export.EachAccount(norm.NFC.String(r.URL.Query().Get("prefix")), func(id string, accounts *world.World) (err error) {
			out.text, _, err = reply.AppendAccountPage(append(out.text, '{'), accounts, id, reply.AccountView{}, reply.AccountPage{Spill: out.spill})
			if err != nil {
				return err
			}
			return out.endLine()
		})
	}
	if err == nil {
		out.text = jsonscan.BoolMember(append(out.text, '{'), "end", true)
		err = out.endLine()
	}
	return s.endLines(out, err)
}
