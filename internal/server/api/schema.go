package api

import (
	"encoding/json"
	"net/http"

	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// getServiceSchema serves GET /v1/schema/services, which bindings are generated from and checked against.
func (s *Server) getServiceSchema(*http.Request) (json.RawMessage, error) {
	var catalog world.Catalog
	err := s.node.Committed.View(func(state *replay.State) error {
		catalog = state.World.Catalog()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return publish.ServiceSchema(s.node.Game(), catalog)
}
