package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

type spec struct {
	*openapi3.T
	succeeded map[*openapi3.Operation]bool
}

func loadSpec(t *testing.T) *spec {
	doc, err := openapi3.NewLoader().LoadFromData(openAPI)
	must(t, err)
	must(t, doc.Validate(t.Context()))
	return &spec{doc, map[*openapi3.Operation]bool{}}
}

// conform validates JSON, and also refuses members that the schema does not name.
func conform(t *testing.T, what string, schema *openapi3.Schema, text []byte) {
	t.Helper()
	var value any
	must(t, json.Unmarshal(text, &value))
	if err := schema.VisitJSON(value); err != nil {
		t.Errorf("%s does not fit the OpenAPI file: %v", what, err)
	}
	var walk func(*openapi3.Schema, any)
	walk = func(schema *openapi3.Schema, value any) {
		if list, is := value.([]any); is && schema.Items != nil {
			for _, element := range list {
				walk(schema.Items.Value, element)
			}
		}
		object, _ := value.(map[string]any)
		for name, member := range object {
			if known := cmp.Or(schema.Properties[name], schema.AdditionalProperties.Schema); known != nil {
				walk(known.Value, member)
			} else if len(schema.Properties) > 0 {
				t.Errorf("%s has %q, which the OpenAPI file lacks", what, name)
			}
		}
	}
	walk(schema, value)
}

func (s *spec) check(t *testing.T, resp *http.Response, request string, reply []byte) {
	t.Helper()
	var op *openapi3.Operation
	for path, item := range s.Paths.Map() {
		if regexp.MustCompile("^" + regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "[^/]+") + "$").
			MatchString(resp.Request.URL.EscapedPath()) {
			op = item.GetOperation(resp.Request.Method)
		}
	}
	if op == nil {
		return // checkCoverage finds a route that the file lacks
	}
	what := fmt.Sprint(resp.Request.Method, " ", resp.Request.URL.Path, " ", resp.StatusCode)
	if resp.StatusCode == http.StatusOK {
		s.succeeded[op] = true
		if op.RequestBody != nil {
			conform(t, "the request of "+what, op.RequestBody.Value.Content["application/json"].Schema.Value, []byte(request))
		}
	}
	response := cmp.Or(op.Responses.Status(resp.StatusCode), op.Responses.Default())
	if response == nil {
		t.Fatalf("the OpenAPI file lacks %s", what)
	}
	for contentType, media := range response.Value.Content {
		if got := resp.Header.Get("Content-Type"); got != contentType {
			t.Errorf("%s is %s", what, got)
		}
		for line := range bytes.Lines(reply) {
			if contentType != "application/octet-stream" {
				conform(t, what, media.Schema.Value, line)
			}
		}
	}
}

// checkCoverage compares the file's routes, parameters and ops with the server's.
func (s *spec) checkCoverage(t *testing.T, unknownOpReply string) {
	for path, item := range s.Paths.Map() {
		for method, op := range item.Operations() {
			if !s.succeeded[op] && op.OperationID != "rebuildSink" { // that needs Postgres, and has its own test
				t.Errorf("no test got a 200 from %s %s", method, path)
			}
		}
	}
	for _, rt := range routes {
		item := s.Paths.Value(strings.ReplaceAll(rt.path, "...", ""))
		if item == nil || item.GetOperation(rt.method) == nil {
			t.Fatalf("the OpenAPI file lacks %s %s", rt.method, rt.path)
		}
		var params []string
		for _, p := range item.GetOperation(rt.method).Parameters {
			if p.Value.In == "query" {
				params = append(params, p.Value.Name)
			}
		}
		if fmt.Sprint(params) != fmt.Sprint(rt.params) {
			t.Errorf("%s takes %v, and the OpenAPI file says %v", rt.path, rt.params, params)
		}
	}
	ops := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Components.Schemas["Op"].Value.Properties["op"].Value.Enum), "[]"),
		" ", ", ")
	if !strings.Contains(unknownOpReply, "the ops are "+ops+`"`) {
		t.Errorf("the OpenAPI file has the ops %s, and the server says %s", ops, unknownOpReply)
	}
}
