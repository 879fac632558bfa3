package api

import (
	"net/http"
	"strings"

	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

type docsReply struct {
	Seq      uint64    `json:"seq,string"`
	Revision uint64    `json:"revision,string"`
	Docs     []docInfo `json:"docs"`
	Next     string    `json:"next,omitempty"`
}

// docInfo describes a document without its value.
type docInfo struct {
	Name    string `json:"name"`
	Version int64  `json:"version,string"`
	Bytes   int    `json:"bytes,string"`
}

// getDocs serves GET /v1/accounts/ID/docs. It reads a hibernated account's blob, and does not wake the account.
func (s *Server) getDocs(r *http.Request) (docsReply, error) {
	id, err := cleanID("the account", r.PathValue("id"))
	if err != nil {
		return docsReply{}, err
	}
	query := r.URL.Query()
	limit, err := numberParam(query, "limit", 1, maxPageSize, defaultPageSize)
	if err != nil {
		return docsReply{}, err
	}
	prefix := norm.NFC.String(query.Get("prefix"))
	after := norm.NFC.String(query.Get("after"))

	sh := shareOf(r)
	sh.takeTurn()
	reader := &accountReader{server: s, share: sh, id: id}
	defer reader.close()
	var list docsReply
	err = reader.read(func(w *world.World) error {
		account, found := w.Holder(id)
		if !found {
			return notFound("there is no account %s", id)
		}
		list = listDocs(account, prefix, after, int(limit))
		list.Seq = w.Seq()
		return nil
	})
	sh.takeTurn() // reading a sleeper gives the turn up, and the reply is yet to be printed
	return list, err
}

// listDocs returns up to limit of an account's documents whose names begin with prefix and are above after.
func listDocs(account world.Holder, prefix, after string, limit int) docsReply {
	list := docsReply{Revision: account.Revision(), Docs: []docInfo{}}
	account.EachDoc(max(prefix, after+"\x00"), func(doc world.Doc) bool {
		if !strings.HasPrefix(doc.Name, prefix) {
			return false
		}
		if len(list.Docs) == limit {
			list.Next = list.Docs[limit-1].Name
			return false
		}
		list.Docs = append(list.Docs, docInfo{Name: strings.Clone(doc.Name), Version: doc.Version, Bytes: len(doc.Value)})
		return true
	})
	return list
}
