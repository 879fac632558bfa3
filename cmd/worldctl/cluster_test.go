package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAChangeWhoseAnswerIsLostIsMadeOnce(t *testing.T) {
	const (
		before = `{"leader":"b","members":[{"node":"a","ready":true},{"node":"b","ready":true}]}`
		after  = `{"leader":"a","members":[{"node":"a","ready":true}]}`
	)
	for _, command := range []string{"remove b", "transfer a", "transfer"} {
		for _, madeAt := range []int32{1, 2, changeTries + 1} {
			t.Run(fmt.Sprint(command, " made at try ", madeAt), func(t *testing.T) {
				var tries atomic.Int32
				node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					switch {
					case r.Method == http.MethodPost:
						tries.Add(1)
						http.Error(w, `{"error":{"code":"outcome_unknown"}}`, http.StatusServiceUnavailable)
					case tries.Load() >= madeAt:
						fmt.Fprint(w, after)
					default:
						fmt.Fprint(w, before)
					}
				}))
				defer node.Close()
				t.Setenv("WORLDD_ADMIN_TOKEN", "token")
				cmd := (&app{server: node.URL, data: t.TempDir()}).clusterCommand()
				cmd.SetArgs(strings.Fields(command))
				cmd.SetOut(io.Discard)
				cmd.SetErr(io.Discard)
				if err := cmd.Execute(); (err == nil) != (madeAt <= changeTries) || tries.Load() != min(madeAt, changeTries) {
					t.Errorf("after %d tries: %v", tries.Load(), err)
				}
			})
		}
	}
}

func TestAChangeIsNotJudgedByANodeThatLags(t *testing.T) {
	const (
		before  = `{"leader":"b","members":[{"node":"a","ready":true},{"node":"b","ready":true}]}`
		after   = `{"leader":"a","members":[{"node":"a","ready":true}]}`
		lost    = `{"error":{"code":"outcome_unknown"}}`
		refused = `{"error":{"code":"refused","message":"there is no node b"}}`
	)
	for command, c := range map[string]struct {
		replies []string
		want    string
	}{
		"remove b": {[]string{lost, before, refused, after}, `Removed b`},
		"transfer": {[]string{before, `{}`, before, after}, `a +leader`},
	} {
		t.Run(command, func(t *testing.T) {
			var asked atomic.Int32
			node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				reply := c.replies[min(int(asked.Add(1)), len(c.replies))-1]
				if strings.HasPrefix(reply, `{"error"`) {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
				fmt.Fprint(w, reply)
			}))
			defer node.Close()
			t.Setenv("WORLDD_ADMIN_TOKEN", "token")
			var out strings.Builder
			cmd := (&app{server: node.URL, data: t.TempDir()}).clusterCommand()
			cmd.SetArgs(strings.Fields(command))
			cmd.SetOut(&out)
			cmd.SetErr(io.Discard)
			if err := cmd.Execute(); err != nil || !regexp.MustCompile(c.want).MatchString(out.String()) {
				t.Errorf("%v, and it printed:\n%s", err, &out)
			}
		})
	}
}
