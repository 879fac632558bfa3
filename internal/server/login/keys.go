package login

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"
)

const (
	// refreshInterval is the time between fetches of the keys, and so how long a withdrawn key can go on working.
	refreshInterval = 5 * time.Minute
	// retryInterval replaces refreshInterval after a fetch has failed.
	retryInterval = 10 * time.Second
	fetchTimeout  = 5 * time.Second

	// Tokens that no key fits cause one extra fetch in each refetchInterval, after the first refetchBurst.
	refetchInterval = 5 * time.Second
	refetchBurst    = 3
	// maxWaiting bounds the tokens that wait for a fetch, so that they cannot crowd out good tokens while the provider
	// is slow.
	maxWaiting = 128
)

var errNoUsableKey = fmt.Errorf("it has no public key for signatures: RSA of %d bits or more, EC or Ed25519",
	minRSABits)

// keyCache holds a provider's public keys, and keeps them up to date as the provider rotates them.
type keyCache struct {
	source    source
	log       *slog.Logger
	refetches *rate.Limiter
	fetchNow  chan struct{} // wakes WatchKeys
	waiting   chan struct{} // holds one value for each token that waits for a fetch

	mu          sync.Mutex
	set         keySet
	fetchedAt   time.Time
	lastFetchOK bool
	// fetchDone is closed when the fetch that tokens are waiting for has ended. It is nil if there is no such fetch.
	fetchDone chan struct{}
}

// newKeyCache reads the keys at once if they are in a file. It leaves a URL to WatchKeys.
func newKeyCache(location string, log *slog.Logger) (*keyCache, error) {
	source, err := newSource(location)
	if err != nil {
		return nil, err
	}
	k := &keyCache{
		source:    source,
		log:       log,
		refetches: rate.NewLimiter(rate.Every(refetchInterval), refetchBurst),
		fetchNow:  make(chan struct{}, 1),
		waiting:   make(chan struct{}, maxWaiting),
		fetchedAt: time.Now(),
		fetchDone: make(chan struct{}), // WatchKeys begins with a fetch
	}
	if !source.isFile() {
		return k, nil
	}
	k.set, err = source.read(context.Background())
	if err == nil && len(k.set.usable) == 0 {
		err = errNoUsableKey
	}
	if err != nil {
		return nil, fmt.Errorf("--login-jwks %s: %w", location, err)
	}
	return k, nil
}

// KeysAge returns the time since the keys were last fetched, or since the start if they never were.
func (k *keyCache) KeysAge() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	return time.Since(k.fetchedAt)
}

// WatchKeys fetches the keys at once, and then again and again until ctx ends. While the fetches fail, the last keys
// stay in use.
func (k *keyCache) WatchKeys(ctx context.Context) {
	isFailing := false
	for {
		err := k.fetch(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !isFailing:
			k.log.Warn("--login-jwks gives no keys; unless it has withdrawn them, the last ones stay", "cause", err)
		case err == nil && isFailing:
			k.log.Info("--login-jwks gives keys again")
		}
		isFailing = err != nil

		pause := refreshInterval
		if isFailing {
			pause = retryInterval
		}
		select {
		case <-time.After(pause):
		case <-k.fetchNow:
		case <-ctx.Done():
			return
		}
	}
}

// fetch reads the key set, and releases the tokens that wait for that. A set with no usable key is an error, but still
// replaces the old set.
func (k *keyCache) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	set, err := k.source.read(ctx)

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fetchDone != nil {
		close(k.fetchDone)
		k.fetchDone = nil
	}
	k.lastFetchOK = err == nil
	if err != nil {
		return err
	}
	k.set = set
	k.fetchedAt = time.Now()
	if len(set.usable) == 0 {
		return errNoUsableKey
	}
	return nil
}

// requestFetch returns a channel that is closed when a fetch has ended, or nil if the provider has been asked too
// often.
func (k *keyCache) requestFetch() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fetchDone == nil && k.refetches.Allow() {
		k.fetchDone = make(chan struct{})
		select {
		case k.fetchNow <- struct{}{}:
		default:
		}
	}
	return k.fetchDone
}

// awaitFetch reports whether a fetch has ended in time. It gives up at once if too many tokens are waiting.
func (k *keyCache) awaitFetch(ctx context.Context, done <-chan struct{}) bool {
	select {
	case k.waiting <- struct{}{}:
		defer func() { <-k.waiting }()
	default:
		return false
	}
	select {
	case <-done:
		return true
	case <-time.After(fetchTimeout):
	case <-ctx.Done():
	}
	return false
}

// verify checks a token's signature, and returns its payload. After any failure it has the keys fetched and tries once
// more, since some providers give no key id, or keep the id when they change the key.
func (k *keyCache) verify(ctx context.Context, token *jose.JSONWebSignature) ([]byte, error) {
	payload, err := k.verifyWithCached(token)
	if err == nil {
		return payload, nil
	}
	if done := k.requestFetch(); done != nil && !k.awaitFetch(ctx, done) {
		return nil, ErrNoKeys
	}
	return k.verifyWithCached(token)
}

func (k *keyCache) verifyWithCached(token *jose.JSONWebSignature) ([]byte, error) {
	k.mu.Lock()
	set := k.set
	lastFetchOK := k.lastFetchOK
	k.mu.Unlock()

	header := token.Signatures[0].Header
	hasCandidate := false
	for _, key := range set.usable {
		idFits := key.KeyID == header.KeyID || key.KeyID == "" || header.KeyID == ""
		if !idFits {
			continue
		}
		hasCandidate = true
		if key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if payload, err := token.Verify(key.Key); err == nil {
			return payload, nil
		}
	}

	switch {
	case hasCandidate:
		return nil, errors.New("the token's signature does not fit the provider's key")
	case !lastFetchOK:
		return nil, ErrNoKeys
	case set.unusable[header.KeyID] != nil:
		return nil, fmt.Errorf("the key %.100q of --login-jwks cannot check a token: %w",
			header.KeyID, set.unusable[header.KeyID])
	}
	return nil, fmt.Errorf("--login-jwks has no key %.100q: it has been withdrawn, or the token is another provider's",
		header.KeyID)
}
