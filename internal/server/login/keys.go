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
	// RefreshInterval is how long a withdrawn key can go on working.
	RefreshInterval = 5 * time.Minute
	// retryInterval replaces it after a failure.
	retryInterval = 10 * time.Second
	fetchTimeout  = 5 * time.Second
	// Tokens that no key fits cause one reading each refetchInterval, after the first refetchBurst.
	refetchInterval, refetchBurst = 5 * time.Second, 3
	// maxWaiting keeps those tokens from crowding out good ones while the provider is slow.
	maxWaiting = 128
)

var errNoUsableKey = fmt.Errorf("it has no public key for signatures: RSA of %d bits or more, EC or Ed25519", minRSABits)

// Keys follows a provider's public keys through their rotation.
type Keys struct {
	source    source
	log       *slog.Logger
	refetches *rate.Limiter
	wake      chan struct{}
	waiting   chan struct{}

	mu     sync.Mutex
	set    keySet
	readAt time.Time
	// current is whether the last reading worked.
	current bool
	// reading is closed when the one that is due or under way has ended. Otherwise it is nil.
	reading chan struct{}
}

func newKeys(name string, log *slog.Logger) (k *Keys, err error) {
	k = &Keys{
		log: log, refetches: rate.NewLimiter(rate.Every(refetchInterval), refetchBurst), readAt: time.Now(),
		wake: make(chan struct{}, 1), waiting: make(chan struct{}, maxWaiting), reading: make(chan struct{}),
	}
	k.source, err = newSource(name)
	if err != nil || k.source.client != nil {
		return k, err
	}
	k.set, err = k.source.read(context.Background())
	if err == nil && len(k.set.usable) == 0 {
		err = errNoUsableKey
	}
	if err != nil {
		return nil, fmt.Errorf("--login-jwks %s: %w", name, err)
	}
	return k, nil
}

// Age is the time since the keys were last read, or since the start.
func (k *Keys) Age() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	return time.Since(k.readAt)
}

// Follow reads the keys until ctx ends. While it cannot, the last ones stay.
func (k *Keys) Follow(ctx context.Context) {
	for failing := false; ; {
		err := k.refresh(ctx)
		pause := RefreshInterval
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			k.log.Warn("--login-jwks gives no keys; unless it has withdrawn them, the last ones stay", "cause", err)
		case err == nil && failing:
			k.log.Info("--login-jwks gives keys again")
		}
		failing = err != nil
		if failing {
			pause = retryInterval
		}
		select {
		case <-time.After(pause):
		case <-k.wake:
		case <-ctx.Done():
			return
		}
	}
}

func (k *Keys) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	set, err := k.source.read(ctx)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.reading != nil {
		close(k.reading)
		k.reading = nil
	}
	k.current = err == nil
	if err != nil {
		return err
	}
	k.set = set
	k.readAt = time.Now()
	if len(set.usable) == 0 {
		return errNoUsableKey
	}
	return nil
}

// askForReading returns what to wait on, or nil if the provider has been asked enough.
func (k *Keys) askForReading() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.reading == nil && k.refetches.Allow() {
		k.reading = make(chan struct{})
		select {
		case k.wake <- struct{}{}:
		default:
		}
	}
	return k.reading
}

// await reports whether a reading has ended in time.
func (k *Keys) await(ctx context.Context, reading <-chan struct{}) bool {
	select {
	case k.waiting <- struct{}{}:
		defer func() { <-k.waiting }()
	default:
		return false
	}
	select {
	case <-reading:
		return true
	case <-time.After(fetchTimeout):
	case <-ctx.Done():
	}
	return false
}

// verify returns a token's payload. Any failure has the keys read again, since some providers give no kid, or keep it.
func (k *Keys) verify(ctx context.Context, token *jose.JSONWebSignature) ([]byte, error) {
	payload, err := k.try(token)
	if err == nil {
		return payload, nil
	}
	if reading := k.askForReading(); reading != nil && !k.await(ctx, reading) {
		return nil, ErrNoKeys
	}
	return k.try(token)
}

func (k *Keys) try(token *jose.JSONWebSignature) ([]byte, error) {
	k.mu.Lock()
	set := k.set
	current := k.current
	k.mu.Unlock()
	header := token.Signatures[0].Header
	known := false
	for _, key := range set.usable {
		if key.KeyID != header.KeyID && key.KeyID != "" && header.KeyID != "" {
			continue
		}
		known = true
		if key.Algorithm == "" || key.Algorithm == header.Algorithm {
			if payload, err := token.Verify(key.Key); err == nil {
				return payload, nil
			}
		}
	}
	switch {
	case known:
		return nil, errors.New("the token's signature does not fit the provider's key")
	case !current:
		return nil, ErrNoKeys
	case set.unusable[header.KeyID] != nil:
		return nil, fmt.Errorf("the key %.100q of --login-jwks cannot check a token: %w", header.KeyID, set.unusable[header.KeyID])
	}
	return nil, fmt.Errorf("--login-jwks has no key %.100q: it has been withdrawn, or the token is another provider's", header.KeyID)
}
