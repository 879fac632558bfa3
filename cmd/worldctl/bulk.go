package main

import (
	"context"
	"net/http"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bulk"
	"github.com/worlddb/worldd/world"
)

// bulkClient returns a client for an import, and the world's catalog. The catalog is read first and without retries,
// so the command fails at once if no server is running.
func (a *app) bulkClient(ctx context.Context) (_ *client.Client, catalog world.Catalog, err error) {
	s, err := a.connect()
	if err != nil {
		return nil, catalog, err
	}
	catalog, err = s.catalog(ctx)
	if err != nil {
		return nil, catalog, err
	}
	transport := s.http.Transport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 2 * bulk.Readers
	c, err := client.New(client.Config{Servers: []string{s.url}, Token: s.token, HTTP: transport})
	return c, catalog, err
}
