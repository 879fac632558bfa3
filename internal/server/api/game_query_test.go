package api

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// echoQuery returns its caller and its arguments, unless those ask it to fail.
func echoQuery(name string) *sim.Command {
	bind := func(args string, result *any) (func(*sim.Invocation) error, error) {
		if args == `"unfit"` {
			return nil, errors.New("they do not fit")
		}
		return func(tx *sim.Invocation) error {
			switch args {
			case `"refuse"`:
				return &world.Refusal{Code: "refused", GameCode: "shy", Message: "bad \xff"}
			case `"panic"`:
				panic("a bug")
			}
			*result = []string{tx.Account(), args}
			return nil
		}, nil
	}
	return &sim.Command{Name: name, Args: reflect.TypeFor[any](), Result: reflect.TypeFor[[]string](), Bind: bind}
}

// useGameQueries exercises the route of the game's queries, on a server of its own.
func useGameQueries(t *testing.T, spec *spec) {
	rules := sim.NewRules(nil)
	rules.AddLookup(echoQuery("echo"))
	audit := echoQuery("audit")
	audit.ServicesOnly = true
	rules.AddLookup(audit)
	r := newRig(t, func(c *node.Config) { c.Game = rules })
	r.spec = spec
	r.expect("POST /v1/tx", tx("set-up", `{"op":"create_account","account":"Zoë"}`), 200)
	r.expect("GET /v1/commands", "", 200, `"queries":[{"name":"audit"},{"name":"echo"}]`)
	r.expect("GET /v1/schema", "", 200, `"queries":[{"name":"echo",`)
	reader := r.as("reader", "read-only")
	before := r.node.Seq()

	reader.expect("POST /v1/query/echo", `{"as":"Zoe\u0308","args":{"b":1, "a":2}}`, 200,
		`"value":["Zoë","{\"a\":2,\"b\":1}"]}`)
	reader.expect("POST /v1/query/audit?stale=true", `{}`, 200, `"value":["","null"]}`)
	reader.expect("POST /v1/query/echo", `{"args":"refuse"}`, 422,
		`{"error":{"code":"refused","game_code":"shy","message":"bad ?"}}`)
	reader.expect("POST /v1/query/echo", `{"args":"panic"}`, 500, `"game_failed"`)
	reader.expect("POST /v1/query/echo", `{"as":"nobody"}`, 422, `"unknown_account"`)
	reader.expect("POST /v1/query/ecko", ``, 422, `"unknown_query"`, "ecko")
	reader.expect("POST /v1/query/echo", `{"args":"`+strings.Repeat("x", world.MaxArgsBytes)+`"}`, 413, "args")
	reader.expect("POST /v1/query/a%2Fb", ``, 400, "the query's name")
	reader.expect("GET /v1/query/echo", ``, 405, "takes POST")
	for body, cause := range map[string]string{
		`{"args":"unfit"}`:    "they do not fit",
		`{"as":"Zoë/bag"}`:    "as",
		`{"as":""}`:           "as",
		`{"as":1}`:            "as",
		`{"key":"k"}`:         `unknown field \"key\"`,
		`{"args":1,"args":2}`: "args",
		`[]`:                  "invalid_request",
	} {
		reader.expect("POST /v1/query/echo", body, 400, cause)
	}
	if after := r.node.Seq(); after != before {
		t.Errorf("the queries moved the seq from %d to %d", before, after)
	}

	// An idle world writes an entry now and then, but not one for each query.
	const queries = 200
	first, _ := r.node.Committed.Position()
	for range queries {
		reader.expect("POST /v1/query/echo", `{}`, 200)
	}
	if last, _ := r.node.Committed.Position(); last.Index-first.Index >= queries/2 {
		t.Errorf("%d queries added %d entries to the journal", queries, last.Index-first.Index)
	}
}
