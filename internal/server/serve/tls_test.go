package serve

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/testing/tlstest"
)

func TestALinkNamesAHostThatTheCertificateIsFor(t *testing.T) {
	authority := tlstest.New(t)
	for _, c := range []struct {
		hosts, advertise, plain, want string
		warns                         bool
	}{
		{"a.example 127.0.0.1", "", "http://127.0.0.1:7700", "https://127.0.0.1:7700", false},
		{"::1", "", "ws://[::1]:7700/connect", "wss://[::1]:7700/connect", false},
		{"*.example a.example", "", "ws://10.0.0.1:7700/connect", "wss://a.example:7700/connect", false},
		{"*.example", "b.example:9000", "http://127.0.0.1:7700", "https://b.example:7700", false},
		{"a.example", "", "ws://:7700/connect", "wss://:7700/connect", false}, // each ticket fills the host in
		{"a.example", "b.example", "ws://b.example:7700/connect", "wss://b.example:7700/connect", true},
		{"*.example", "", "http://127.0.0.1:7700", "https://127.0.0.1:7700", true},
	} {
		var h httpsOptions
		var log bytes.Buffer
		h.certPath, h.keyPath = authority.Issue(time.Now().Add(time.Hour), strings.Fields(c.hosts)...)
		if err := h.load(slog.New(slog.NewTextHandler(&log, nil))); err != nil {
			t.Fatal(err)
		}
		if got := h.browserURL(c.plain, c.advertise); got != c.want || (log.Len() > 0) != c.warns {
			t.Errorf("%+v: got %s, and the log %q", c, got, &log)
		}
	}
}
