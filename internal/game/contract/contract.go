// Package contract defines what a game's rules and a player's client must agree on, apart from the wire format: the
// schema, the limits on commands and values, and the ways in which a session ends.
//
// It has no state. Clients import it, so it imports no server code.
package contract

import (
	"encoding/json"
	"errors"

	"github.com/worlddb/worldd/internal/game/shape"
)

// Limits that the server and its clients both observe.
const (
	// MaxValueBytes bounds the encoded size of a component, a timer's arguments, a notice and a command's result.
	MaxValueBytes = 16 << 10
	// MaxArgsBytes bounds the size of the arguments of a player's command.
	MaxArgsBytes = 8 << 10
	// CommandWindow is the most commands that a client may have unanswered.
	CommandWindow = 16
)

// Limits on a player's queries and views.
const (
	// QueryWindow is the most queries that a client may have unanswered.
	QueryWindow = 8
	// MaxViews is the most subscriptions that a connection can have.
	MaxViews = 32
	// MaxViewArgsBytes bounds the size of a subscription's arguments.
	MaxViewArgsBytes = 1 << 10
	// A view's list is cut after MaxViewRows rows, or before the row that would take it beyond MaxViewBytes.
	MaxViewRows  = 1000
	MaxViewBytes = 256 << 10
)

// Ending says why a session is over, in words that a player can be shown.
type Ending struct{ Code, Message string }

// The endings that either the leader or the player's own node can detect.
var (
	Replaced     = Ending{"replaced", "this account has logged in somewhere else"}
	SessionEnded = Ending{"session_ended", "the session has ended: log in again"}
)

// Schema describes a game to its clients. A component or a notice is identified by its index in its list.
type Schema struct {
	Components []Declaration   `json:"components"`
	Notices    []Declaration   `json:"notices"`
	Commands   []CommandSchema `json:"commands"`
	Queries    []CommandSchema `json:"queries,omitempty"`
	Views      []ViewSchema    `json:"views,omitempty"`
}

// Declaration describes a component or a notice.
type Declaration struct {
	Name     string       `json:"name"`
	Version  int          `json:"version"`
	Audience string       `json:"audience,omitempty"`
	Shape    *shape.Shape `json:"shape"`
	// Misfit is set by a client whose bindings do not fit this declaration.
	Misfit *Misfit `json:"-"`
}

// CommandSchema describes the arguments and the result of a command or a query, in JSON Schema.
type CommandSchema struct {
	Name   string         `json:"name"`
	Args   map[string]any `json:"args"`
	Result map[string]any `json:"result"`
}

// ViewSchema describes a view's arguments and each of its rows, in JSON Schema.
type ViewSchema struct {
	Name string         `json:"name"`
	Args map[string]any `json:"args"`
	// Of is "rows" for a view of a table, and "container" for a view of a container.
	Of  string         `json:"of"`
	Row map[string]any `json:"row"`
}

// ParseSchema parses a schema from JSON, and checks that each of its shapes is complete.
func ParseSchema(text []byte) (*Schema, error) {
	var s Schema
	err := json.Unmarshal(text, &s)
	for _, declarations := range [...][]Declaration{s.Components, s.Notices} {
		for _, declaration := range declarations {
			err = errors.Join(err, declaration.Shape.Check())
		}
	}
	return &s, err
}
