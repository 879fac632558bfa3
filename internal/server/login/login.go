// Package login verifies the tokens (JWTs) of a studio's identity provider, and maps each token to an account id.
//
// A token is accepted only if one of the provider's public keys has signed it, it is for this game, and it has an
// expiry. The mapping from a token's subject to an account id never changes. An outage of the provider does not stop a
// start, and leaves the last keys in use.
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
	// MaxTokenBytes bounds a token. It leaves room for a provider that lists the user's groups.
	MaxTokenBytes = 16 << 10
	// clockLeeway is how far the provider's clock may be from the node's.
	clockLeeway = 30 * time.Second
	// NewAccountBurst is how many accounts a node makes before Config.Rate applies.
	NewAccountBurst = 200

	maxAudiences = 16
	maxRate      = 100_000
)

// algorithms lists the signatures that are accepted. It has no HMAC: whoever could check such a token could also make
// one.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512,
	jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512,
	jose.EdDSA,
}

// ErrNoKeys means that a token may be good, but the provider's keys cannot be fetched to check it. Every other error
// from [Verifier.Account] is the token's fault.
var ErrNoKeys = errors.New(
	"the identity provider's keys cannot be read now, and the server's log says why: try again in a moment")

// Config holds the values of the --login-* flags.
type Config struct {
	// JWKS is the URL or the file of the provider's public keys.
	JWKS string
	// Issuer must equal a token's iss claim.
	Issuer string
	// Audiences must include one of the values in a token's aud claim.
	Audiences []string
	// Claim is the name of the claim that identifies the player.
	Claim string
	// Prefix begins the id of each player's account.
	Prefix string
	// Rate is how many accounts a node makes each second, after the first NewAccountBurst.
	Rate int
}

// Check validates the flags. It reads no file and fetches no URL.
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
	case len(c.Prefix) > maxPrefixBytes || !isPlain(c.Prefix):
		return fmt.Errorf("--login-prefix %q: it has up to %d letters, digits and signs of ASCII, and none of %s",
			c.Prefix, maxPrefixBytes, notPlain)
	}
	_, err := newSource(c.JWKS)
	return err
}

// Verifier checks the tokens of one provider. Its WatchKeys must be running, to keep the keys up to date.
type Verifier struct {
	*keyCache
	config      Config
	newAccounts *rate.Limiter
}

// New returns a verifier. It reads a file of keys at once, but leaves a URL to WatchKeys, so that an outage of the
// provider cannot stop a start.
func New(config Config, log *slog.Logger) (*Verifier, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	keys, err := newKeyCache(config.JWKS, log)
	if err != nil {
		return nil, err
	}
	newAccounts := rate.NewLimiter(rate.Limit(config.Rate), NewAccountBurst)
	return &Verifier{keyCache: keys, config: config, newAccounts: newAccounts}, nil
}

// AllowNewAccount reports whether Config.Rate allows one more new account, and counts that account. The rate is limited
// because many providers give anyone as many subjects as they ask for.
func (v *Verifier) AllowNewAccount() bool { return v.newAccounts.Allow() }

// Account verifies a token, and returns the id of the account that it is for.
func (v *Verifier) Account(ctx context.Context, token string) (string, error) {
	if len(token) > MaxTokenBytes {
		return "", fmt.Errorf("the token is longer than %d bytes", MaxTokenBytes)
	}
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if unexpected, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok && unexpected.Got != "" {
		return "", fmt.Errorf("the token's algorithm is %.20q, and must be one of %v", unexpected.Got, algorithms)
	}
	if err != nil {
		return "", errors.New(
			"the token is not a signed JWT, of three parts with dots between; an opaque or encrypted token will not do")
	}
	payload, err := v.verify(ctx, signed)
	if err != nil {
		return "", err
	}

	// Unlike encoding/json, go-jose's JSON package tells "exp" from "EXP", and refuses a claim that is given twice.
	var claims map[string]json.RawMessage
	if err := json.Unmarshal(payload, &claims); err != nil {
		return "", fmt.Errorf("the token's claims: %w", err)
	}
	if err := v.checkClaims(claims); err != nil {
		return "", err
	}
	subject, err := subjectOf(claims, v.config.Claim)
	if err != nil {
		return "", err
	}
	return accountOf(v.config.Prefix, subject), nil
}

// checkClaims checks a token's issuer, audience and times.
func (v *Verifier) checkClaims(claims map[string]json.RawMessage) error {
	standard, err := parseStandardClaims(claims)
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	expected := jwt.Expected{Issuer: v.config.Issuer, AnyAudience: v.config.Audiences, Time: now}
	err = standard.ValidateWithLeeway(expected, clockLeeway)
	switch {
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return fmt.Errorf("the token's issuer is %.200q, and --login-issuer is %q", standard.Issuer, v.config.Issuer)
	case errors.Is(err, jwt.ErrInvalidAudience):
		return fmt.Errorf("the token's audience is %.200q, and --login-audience is %q; "+
			"if this is an access token, send the ID token", standard.Audience, v.config.Audiences)
	case standard.Expiry == nil:
		return errors.New("the token has no exp, so it would never expire")
	case errors.Is(err, jwt.ErrExpired):
		return fmt.Errorf("the token expired at %s, and the server's clock says %s",
			standard.Expiry.Time().UTC().Format(time.RFC3339), now.Format(time.RFC3339))
	case err != nil:
		return fmt.Errorf("the token is not valid yet, by its nbf or iat: the server's clock says %s",
			now.Format(time.RFC3339))
	}
	return nil
}

func parseStandardClaims(claims map[string]json.RawMessage) (standard jwt.Claims, err error) {
	fields := map[string]any{
		"iss": &standard.Issuer,
		"aud": &standard.Audience,
		"exp": &standard.Expiry,
		"nbf": &standard.NotBefore,
		"iat": &standard.IssuedAt,
	}
	for name, field := range fields {
		text, has := claims[name]
		if !has {
			continue
		}
		if err := json.Unmarshal(text, field); err != nil {
			return standard, fmt.Errorf("the token's %s is malformed: %.60s", name, text)
		}
	}
	return standard, nil
}
