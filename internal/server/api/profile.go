package api

import (
	"net/http"
	"net/http/pprof"
	"strings"
)

const profilePath = "/debug/pprof/"

// profileRoute leaves out the command line, which can have the password of Postgres.
var profileRoute = route{"GET", profilePath, []string{"seconds", "debug", "gc"}, func(_ *Server, w http.ResponseWriter, r *http.Request) error {
	switch strings.TrimPrefix(r.URL.Path, profilePath) {
	case "profile":
		pprof.Profile(w, r)
	case "trace":
		pprof.Trace(w, r)
	default:
		pprof.Index(w, r)
	}
	return nil
}}
