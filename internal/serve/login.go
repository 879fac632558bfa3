package serve

import (
	"log/slog"
	"math"

	"github.com/spf13/pflag"
	"github.com/worlddb/worldd/internal/api"
	"github.com/worlddb/worldd/internal/login"
	"github.com/worlddb/worldd/internal/metrics"
)

// loginDefaults has a prefix, so that no subject is taken for an account that the game or a service has made.
var loginDefaults = login.Config{Claim: "sub", Prefix: "user-"}

// provider is the studio's identity provider. Without its flags, nobody logs in through one.
type provider struct {
	config   login.Config
	verifier *login.Verifier
}

func (p *provider) addFlags(f *pflag.FlagSet) {
	f.StringVar(&p.config.JWKS, "login-jwks", "", "the https:// `URL` or the file of an identity provider's public keys, which turns on POST /v1/login")
	f.StringVar(&p.config.Issuer, "login-issuer", "", "the exact `text` of iss in its tokens")
	f.StringVar(&p.config.Audience, "login-audience", "", "the `text` that aud must have in tokens for this game")
	f.StringVar(&p.config.Claim, "login-claim", loginDefaults.Claim, "the `claim` that names a player for good")
	f.StringVar(&p.config.Prefix, "login-prefix", loginDefaults.Prefix, "the `text` before that name in the player's account id")
}

func (p *provider) check() error {
	if p.config == loginDefaults {
		return nil
	}
	return p.config.Check()
}

func (p *provider) load(log *slog.Logger) (err error) {
	if p.config.JWKS != "" {
		p.verifier, err = login.New(p.config, log)
	}
	return err
}

func (p *provider) attach(handler *api.Server, m *metrics.Set) {
	handler.ServeLogin(p.verifier)
	m.Gauge("worldd_login_keys_age_seconds", "The time since the keys of --login-jwks were read. NaN without it.", func() float64 {
		if p.verifier == nil {
			return math.NaN()
		}
		return p.verifier.Age().Seconds()
	})
}
