package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

func TestAKeyIsDatedByTheRepliesAndUndatedIfThatClockIsWrong(t *testing.T) {
	dates := make(chan string, 3)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", "Fri, 05 Jan 2001 14:30:00 GMT")
		var tx struct {
			IssuedAt string `json:"issued_at"`
		}
		reply := "{}"
		if json.NewDecoder(r.Body).Decode(&tx) == nil {
			day := tx.IssuedAt[:min(len(tx.IssuedAt), len("2001-01-05"))]
			dates <- day
		}
		if tx.IssuedAt != "" {
			w.WriteHeader(http.StatusBadRequest)
			reply = `{"error":{"code":"key_expired","message":"too old"}}`
		}
		_, _ = io.WriteString(w, reply) // the caller reports a reply that is lost
	}))
	defer listener.Close()
	t.Setenv("WORLDD_ADMIN_TOKEN", "token")
	a := &app{server: listener.URL, data: t.TempDir()}
	if err := a.postDated(t.Context(), io.Discard, map[string]any{"key": "k"}, "done"); err != nil {
		t.Fatal(err)
	}
	close(dates)
	var got []string
	for date := range dates {
		got = append(got, date)
	}
	if !slices.Equal(got, []string{"2001-01-05", ""}) {
		t.Fatalf("the dates were %q", got)
	}
}
