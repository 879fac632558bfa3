package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/server/console"
)

// ConsolePath is where the console is. Its files need no token, since they hold nothing of the world.
const ConsolePath = "/console"

func getConsole(w http.ResponseWriter, r *http.Request) error {
	if name := strings.TrimPrefix(r.URL.Path, ConsolePath+"/"); !console.ServeFile(w, r, name) {
		return &problem{http.StatusNotFound, "not_found", fmt.Sprintf("the console has no file %.100q", name)}
	}
	return nil
}
