package login

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/testing/logintest"
)

func TestKeysRotateAndOutlastAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := logintest.NewKey(t, "1")
		second := logintest.NewKey(t, "2")
		third := logintest.NewKey(t, "3")
		provider := new(logintest.Provider)
		v := follow(t, provider)
		expect(t, v, first.Token(nil), ErrNoKeys.Error())
		provider.Publish(first)
		expect(t, v, first.Token(nil), "user-alice")
		provider.Publish(first, second)
		expect(t, v, second.Token(nil), "user-alice")

		provider.Publish(second)
		expect(t, v, first.Token(nil), "user-alice")
		time.Sleep(refreshInterval + time.Second)
		expect(t, v, first.Token(nil), `has no key "1"`)

		for _, nonsense := range []string{"", "<html>", "{}", `{"keys":[`, `{"keys":[]}` + strings.Repeat(" ", maxSetBytes)} {
			provider.PublishRaw(nonsense)
			time.Sleep(refreshInterval + time.Second)
			expect(t, v, second.Token(nil), "user-alice")
			expect(t, v, third.Token(nil), ErrNoKeys.Error())
		}
		if v.KeysAge() < 5*refreshInterval {
			t.Errorf("the keys are said to be %v old", v.KeysAge())
		}
		provider.Publish()
		time.Sleep(retryInterval + time.Second)
		expect(t, v, second.Token(nil), `has no key "2"`)

		for range 2 { // a new key under the old kid
			key := logintest.NewKey(t, "same")
			provider.Publish(key)
			expect(t, v, key.Token(nil), "user-alice")
		}
	})
}

func TestUnknownKeysDoNotFloodTheProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := logintest.NewKey(t, "1")
		stray := logintest.NewKey(t, "stray").Token(nil)
		provider := new(logintest.Provider)
		provider.Publish(key)
		v := follow(t, provider)
		for range 600 {
			expect(t, v, stray, `has no key "stray"`)
			time.Sleep(100 * time.Millisecond)
		}
		if got, most := provider.Requests(), 1+refetchBurst+int(time.Minute/refetchInterval); got > most || got < most-2 {
			t.Errorf("%d requests in a minute, want about %d", got, most)
		}
	})
}

func TestAProviderThatHangsHoldsUpOnlyAFewUnknownKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := logintest.NewKey(t, "1")
		stray := logintest.NewKey(t, "stray").Token(nil)
		provider := new(logintest.Provider)
		provider.Publish(key)
		v := follow(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			provider.ServeHTTP(w, r)
			if provider.Requests() > 1 {
				<-r.Context().Done()
			}
		}))
		synctest.Wait()
		var callers sync.WaitGroup
		var answered atomic.Int64
		began := time.Now()
		for range maxWaiting + 10 {
			callers.Go(func() {
				expect(t, v, stray, ErrNoKeys.Error())
				answered.Add(1)
			})
		}
		synctest.Wait()
		expect(t, v, key.Token(nil), "user-alice")
		if answered.Load() != 10 || time.Since(began) > 0 {
			t.Errorf("%d were answered, after %v", answered.Load(), time.Since(began))
		}
		callers.Wait()
		if time.Since(began) > fetchTimeout || provider.Requests() != 2 {
			t.Errorf("%d requests in %v", provider.Requests(), time.Since(began))
		}
	})
}

func TestARedirectMayNotLeaveTLS(t *testing.T) {
	provider := new(logintest.Provider)
	provider.Publish(logintest.NewKey(t, "1"))
	plain := httptest.NewServer(provider)
	mux := http.NewServeMux()
	defer plain.Close()
	mux.Handle("/jwks", provider)
	for from, to := range map[string]string{"/moved": "/jwks", "/plain": plain.URL, "/loop": "/loop"} {
		mux.Handle(from, http.RedirectHandler(to, http.StatusFound))
	}
	secure := httptest.NewTLSServer(mux)
	defer secure.Close()
	for path, want := range map[string]string{
		"/moved": "",
		"/plain": "without TLS",
		"/loop":  "too many redirects",
		"/gone":  "404",
	} {
		s, err := newSource(secure.URL + path)
		must(t, err)
		s.client.Transport = secure.Client().Transport
		if keys, err := s.read(
			t.Context(),
		); (len(keys.usable) == 1) != (want == "") ||
			err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %d keys and %v", path, len(keys.usable), err)
		}
	}
}

func TestSettingsAreTakenOrRefusedByName(t *testing.T) {
	file := func(text string) Config {
		path := filepath.Join(t.TempDir(), "jwks.json")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return configFor(path)
	}
	key := logintest.NewKey(t, "1")
	public, err := key.Public().MarshalJSON()
	must(t, err)
	v, err := New(file("\uFEFF"+`{"keys": [`+string(public)+"]}\r\n"), slog.Default())
	must(t, err)
	expect(t, v, key.Token(nil), "user-alice")
	changed := func(change func(*Config)) Config {
		config := configFor("https://id.example/jwks")
		change(&config)
		return config
	}
	for _, c := range []struct {
		config Config
		want   string
	}{
		{configFor("http://localhost:1/jwks"), ""},
		{configFor("http://[::1]:1/jwks"), ""},
		{configFor("http://id.example/jwks"), "only for this machine"},
		{configFor("http://127.0.0.1.example/jwks"), "only for this machine"},
		{configFor("file:///jwks.json"), "a file's path"},
		{configFor(t.TempDir()), "not a file"},
		{configFor(t.TempDir() + "/gone"), "no such file"},
		{file(string(public)), "not a JWKS"},
		{file(`{"keys": [{"kty": "oct", "k": "AAAA"}]}`), "no public key"},
		{file(`{"keys": [` + strings.Repeat("{},", maxKeys) + `{}]}`), "more than 100 keys"},
		{file(`{"jwks_uri": "https://id.example/jwks"}`), `give its jwks_uri, "https://id.example/jwks"`},
		{changed(func(c *Config) { c.Audiences = nil }), "needs all of"},
		{changed(func(c *Config) { c.Audiences = []string{"game", ""} }), "none of them empty"},
		{changed(func(c *Config) { c.Audiences = slices.Repeat([]string{"game"}, maxAudiences+1) }), "up to 16 values"},
		{changed(func(c *Config) { c.Rate = 0 }), "--login-rate"},
		{changed(func(c *Config) { c.Claim = "" }), "--login-claim is empty"},
		{changed(func(c *Config) { c.Prefix = "e/" }), "--login-prefix"},
	} {
		_, err := New(c.config, slog.Default())
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.config, err, c.want)
		}
	}
}
