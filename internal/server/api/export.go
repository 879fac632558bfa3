package api

import (
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

// getExport serves GET /v1/export.
func (s *Server) getExport(w http.ResponseWriter, r *http.Request) error {
	if err := s.catchUp(r); err != nil {
		return err
	}
	sh := shareOf(r)
	if err := sh.acquirePermit(&s.exports, "exports"); err != nil {
		return err
	}
	// An export holds one page of blobs in memory at a time.
	if err := sh.grow(2 * world.PageBytes); err != nil {
		return err
	}
	export, err := s.node.Committed.Freeze()
	if err != nil {
		return err
	}
	defer export.Close()

	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // or a long export would break off
	out := newLineStream(w)
	err = writeExport(out, export, norm.NFC.String(r.URL.Query().Get("prefix")))
	return s.endLines(out, err)
}

// writeExport writes a line with the seq, a line for each account whose id has the prefix, and a line to mark the end.
func writeExport(out *stream, export *engine.Frozen, prefix string) error {
	out.text = jsonscan.IntMember([]byte{'{'}, "seq", export.Seq)
	out.text = jsonscan.IntMember(out.text, "accounts_in_world", export.World.AccountCount())
	if err := out.endLine(); err != nil {
		return err
	}

	wholeAccount := reply.AccountPage{Spill: out.spill}
	err := export.EachAccount(prefix, func(id string, accounts *world.World) (err error) {
		out.text = append(out.text, '{')
		out.text, _, err = reply.AppendAccountPage(out.text, accounts, id, reply.AccountView{}, wholeAccount)
		if err != nil {
			return err
		}
		return out.endLine()
	})
	if err != nil {
		return err
	}

	out.text = append(out.text, '{')
	out.text = jsonscan.BoolMember(out.text, "end", true)
	return out.endLine()
}
