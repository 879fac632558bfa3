package api

import (
	"net/http"
	"net/http/pprof"
	"strings"
)

const profilePath = "/debug/pprof/"

// getProfile serves Go's profiles. It leaves out the command line, which can contain the password of Postgres.
func (*Server) getProfile(w http.ResponseWriter, r *http.Request) error {
	switch strings.TrimPrefix(r.URL.Path, profilePath) {
	case "profile":
		pprof.Profile(w, r)
	case "trace":
		pprof.Trace(w, r)
	default:
		pprof.Index(w, r)
	}
	return nil
}
