package api

import (
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/server/console"
)

// ConsolePath is the path of the operator's console. Its files need no token, since they hold nothing of the world.
const ConsolePath = "/console"

func getConsole(w http.ResponseWriter, r *http.Request) error {
	name := strings.TrimPrefix(r.URL.Path, ConsolePath+"/")
	found := console.ServeFile(w, r, name)
	if !found {
		return notFound("the console has no file %.100q", name)
	}
	return nil
}
