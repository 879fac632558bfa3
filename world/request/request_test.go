package request

import "testing"

func TestOnlyACallIsARequestsCommand(t *testing.T) {
	const doc = `{"op":"put_doc","account":"a","name":"notes","value":1}`
	for ops, want := range map[string]string{doc: "", doc + `,{"op":"call","command":"craft"}`: "craft"} {
		req := new(Parser).Parse(`{"key":"k","ops":[` + ops + `]}`)[0]
		if got := req.Command(); got != want || req.Err != nil {
			t.Errorf("%s calls %q, %v", ops, got, req.Err)
		}
	}
}
