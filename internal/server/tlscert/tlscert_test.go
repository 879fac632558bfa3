package tlscert

import (
	"bytes"
	"context"
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/testing/tlstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesAreTakenOrRefusedByName(t *testing.T) {
	authority := tlstest.New(t)
	end := time.Now().Add(time.Hour)
	cert, key := authority.Issue(end, "a.example")
	_, otherKey := authority.Issue(end, "a.example")
	good, err := readPair(cert, key)
	must(t, err)
	chain, err := readFile("", authority.File)
	must(t, err)
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "made.pem")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	der, _ := pem.Decode([]byte(good.cert.text))
	both := write(good.key.text + good.cert.text + chain.text)
	for _, c := range []struct{ cert, key, want string }{
		{both, both, ""},
		{write("\uFEFF" + strings.ReplaceAll(good.cert.text, "\n", "\r\n")), key, ""},
		{cert + ".gone", key, "--tls-cert: stat " + cert + ".gone: no such file"},
		{cert, filepath.Dir(key), "--tls-key " + filepath.Dir(key) + " is not a file"},
		{key, cert, "swap --tls-cert and --tls-key"},
		{write(""), key, "made.pem has no certificate in PEM"},
		{write(string(der.Bytes)), key, "made.pem has no certificate in PEM"},
		{write(good.cert.text + chain.text[:200]), key, "made.pem is cut short"},
		{cert, cert, "cert.pem has no private key"},
		{cert, write(strings.ReplaceAll(good.key.text, "PRIVATE", "ENCRYPTED PRIVATE")), "made.pem has a passphrase"},
		{cert, otherKey, otherKey + " must be the key of the first certificate in --tls-cert " + cert},
		{write(chain.text + good.cert.text), key, "must be the key of the first certificate"},
	} {
		if _, err := Load(
			c.cert,
			c.key,
			slog.Default(),
		); (err == nil) != (c.want == "") ||
			err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestOnlyAWholeAndValidRenewalIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		authority := tlstest.New(t)
		log := new(bytes.Buffer)
		cert, key := authority.Issue(time.Now().Add(time.Hour), "first.example")
		k, err := Load(cert, key, slog.New(slog.NewTextHandler(log, nil)))
		must(t, err)
		watchFor := func(d time.Duration, want string, warnings int) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			k.Watch(ctx)
			if k.Leaf().DNSNames[0] != want || strings.Count(log.String(), "the old one stays") != warnings {
				t.Fatalf("it has %v, and has logged:\n%s", k.Leaf().DNSNames, log)
			}
			log.Reset()
		}
		watchFor(time.Minute, "first.example", 0)

		newCert, newKey := authority.Issue(time.Now().Add(time.Hour), "second.example")
		must(t, os.Remove(cert))
		watchFor(time.Minute, "first.example", 1)
		must(t, os.Symlink(newCert, cert))
		watchFor(time.Minute, "first.example", 1)
		must(t, os.Rename(newKey, key))
		watchFor(2*pollInterval, "second.example", 0)

		earlyCert, earlyKey := authority.Issue(time.Now().Add(24*time.Hour+90*time.Second), "third.example")
		must(t, os.Rename(earlyCert, cert))
		must(t, os.Rename(earlyKey, key))
		watchFor(time.Minute, "second.example", 1)
		watchFor(time.Minute, "third.example", 1)
	})
}
