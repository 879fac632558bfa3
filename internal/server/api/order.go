package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// order makes a handler of an operator's request, which the leader runs. Run appends the reply's members to dst.
func order(limit int64, run func(s *Server, r *http.Request, body string, dst []byte) ([]byte, error)) func(*Server, http.ResponseWriter, *http.Request) error {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		c := calls.Get().(*call)
		defer s.release(c)
		body, err := s.readBody(c, r, limit)
		if err != nil {
			return err
		}
		body = strings.Clone(body) // its words can outlive the call
		return s.onLeader(w, r, body, func() error {
			reply, err := run(s, r, body, []byte{'{'})
			if err == nil {
				writeJSON(w, http.StatusOK, reply)
			}
			return err
		})
	}
}

// parseObject has member read each of the known fields that body has. An empty body has none, and a null is none.
func parseObject(body string, known []string, member func(s *jsonscan.Scanner, name string)) error {
	s := jsonscan.New(cmp.Or(strings.TrimSpace(body), "{}"))
	seen := map[string]bool{}
	s.Object(func(name string) {
		switch {
		case !slices.Contains(known, name):
			s.Fail(jsonscan.Unknown(name))
		case seen[name]:
			s.Fail(jsonscan.Repeated(name))
		case !s.Null():
			member(&s, name)
		}
		seen[name] = true
	})
	s.End()
	return s.Err()
}
