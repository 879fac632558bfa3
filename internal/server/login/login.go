// Package login checks the tokens of a studio's identity provider, and names the account of each.
package login

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/json"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/time/rate"
)

const (
	// MaxTokenBytes leaves room for a provider that lists groups.
	MaxTokenBytes = 16 << 10
	// Leeway is how far the provider's clock may be from the node's.
	Leeway = 30 * time.Second
	// NewAccountBurst is how many accounts a node makes before Config.Rate applies.
	NewAccountBurst = 200

	maxAudiences = 16
	maxRate      = 100_000
)

// algorithms has no HMAC: whoever could check such a token could also make one.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// ErrNoKeys is for a token that may be good, while the provider cannot be asked. Every other error is the token's fault.
var ErrNoKeys = errors.New("the identity provider's keys cannot be read now, and the server's log says why: try again in a moment")

// Config has the flags --login-*.
type Config struct {
	// JWKS is the URL or the file of the provider's public keys.
	JWKS   string
	Issuer string
	// A token must be for one of the Audiences.
	Audiences []string
	// Claim names the player, and Prefix begins each account's id.
	Claim, Prefix string
	// Rate is how many accounts a node makes each second, after the first NewAccountBurst.
	Rate int
}

// Check finds what is wrong in the flags, and reads nothing.
func (c Config) Check() error {
	switch {
	case c.JWKS == "" || c.Issuer == "" || len(c.Audiences) == 0:
		return errors.New("logging in needs all of --login-jwks, --login-issuer and --login-audience")
	case len(c.Audiences) > maxAudiences || slices.Contains(c.Audiences, ""):
		return fmt.Errorf("--login-audience takes up to %d values, none of them empty", maxAudiences)
	case c.Rate < 1 || c.Rate > maxRate:
		return fmt.Errorf("--login-rate is new accounts a second, from 1 to %d", maxRate)
	case c.Claim == "":
		return errors.New("--login-claim is empty")
	case len(c.Prefix) > MaxPrefixBytes || !isPlain(c.Prefix):
		return fmt.Errorf("--login-prefix %q: it has up to %d letters, digits and signs of ASCII, and none of %s", c.Prefix, MaxPrefixBytes, notPlain)
	}
	_, err := newSource(c.JWKS)
	return err
}

// Verifier checks the tokens of one provider. Its keys need [Keys.Follow].
type Verifier struct {
	*Keys
	config    Config
	newcomers *rate.Limiter
}

// New reads a file of keys at once. A URL is left to [Keys.Follow], so that a provider's outage cannot stop a start.
func New(config Config, log *slog.Logger) (*Verifier, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	keys, err := newKeys(config.JWKS, log)
	return &Verifier{keys, config, rate.NewLimiter(rate.Limit(config.Rate), NewAccountBurst)}, err
}

// AllowNewAccount paces the making of accounts, since many providers give anyone as many subjects as they ask for.
func (v *Verifier) AllowNewAccount() bool { return v.newcomers.Allow() }

// Account returns the account that a token is for.
func (v *Verifier) Account(ctx context.Context, token string) (string, error) {
	if len(token) > MaxTokenBytes {
		return "", fmt.Errorf("the token is longer than %d bytes", MaxTokenBytes)
	}
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if other, is := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); is && other.Got != "" {
		return "", fmt.Errorf("the token's algorithm is %.20q, and must be one of %v", other.Got, algorithms)
	}
	if err != nil {
		return "", errors.New("the token is not a signed JWT, of three parts with dots between; an opaque or encrypted token will not do")
	}
	payload, err := v.verify(ctx, signed)
	if err != nil {
		return "", err
	}
	// The library's own JSON tells "exp" from "EXP", and refuses a claim that is given twice.
	var claims map[string]json.RawMessage
	if err := json.Unmarshal(payload, &claims); err != nil {
		return "", fmt.Errorf("the token's claims: %w", err)
	} else if err := v.checkClaims(claims); err != nil {
		return "", err
	}
	subject, err := subjectOf(claims, v.config.Claim)
	if err != nil {
		return "", err
	}
	return accountOf(v.config.Prefix, subject), nil
}

func (v *Verifier) checkClaims(claims map[string]json.RawMessage) error {
	var c jwt.Claims
	for name, into := range map[string]any{"iss": &c.Issuer, "aud": &c.Audience, "exp": &c.Expiry, "nbf": &c.NotBefore, "iat": &c.IssuedAt} {
		if text, has := claims[name]; has && json.Unmarshal(text, into) != nil {
			return fmt.Errorf("the token's %s is malformed: %.60s", name, text)
		}
	}
	now := time.Now().UTC()
	err := c.ValidateWithLeeway(jwt.Expected{Issuer: v.config.Issuer, AnyAudience: v.config.Audiences, Time: now}, Leeway)
	switch {
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return fmt.Errorf("the token's issuer is %.200q, and --login-issuer is %q", c.Issuer, v.config.Issuer)
	case errors.Is(err, jwt.ErrInvalidAudience):
		return fmt.Errorf("the token's audience is %.200q, and --login-audience is %q; if this is an access token, send the ID token",
			c.Audience, v.config.Audiences)
	case c.Expiry == nil:
		return errors.New("the token has no exp, so it would never expire")
	case errors.Is(err, jwt.ErrExpired):
		return fmt.Errorf("the token expired at %s, and the server's clock says %s", c.Expiry.Time().UTC().Format(time.RFC3339), now.Format(time.RFC3339))
	case err != nil:
		return fmt.Errorf("the token is not valid yet, by its nbf or iat: the server's clock says %s", now.Format(time.RFC3339))
	}
	return nil
}
