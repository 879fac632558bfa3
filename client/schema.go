package client

import (
	"context"
	"encoding/json"
)

// The errors for a name that no longer fits the bindings which a program was built with.
const (
	// ErrSchemaMismatch means that the name cannot be used. Nothing has changed.
	ErrSchemaMismatch Code = "schema_mismatch"
	// ErrResultMismatch means that a command has run, and that its result no longer fits.
	ErrResultMismatch Code = "result_mismatch"
)

// Misfit is a name in a program's bindings that the server's schema no longer fits.
type Misfit struct {
	// What is "command", "query", "view", "component", "notice" or "table".
	What string
	Name string
	// Why describes the first difference, as in "args.count was integer (int32), and is string".
	Why string
}

// Schema returns the JSON that describes the world's commands, queries, views, components, notices and tables.
func (c *Client) Schema(ctx context.Context) (json.RawMessage, error) {
	return get[json.RawMessage](ctx, c, "/v1/schema/services")
}
