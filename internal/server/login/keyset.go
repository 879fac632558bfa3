package login

import (
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

const (
	maxKeys    = 100
	minRSABits = 2048
)

// keySet is what a provider has published. It may have no usable key: that is how a provider withdraws its last.
type keySet struct {
	usable []jose.JSONWebKey
	// unusable has, by key id, the reason why each of the other keys cannot check a token.
	unusable map[string]error
}

func parseKeySet(text []byte) (keySet, error) {
	var document struct {
		Keys []json.RawMessage
		URI  string `json:"jwks_uri"`
	}
	err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\uFEFF")), &document)
	switch {
	case document.Keys == nil && document.URI != "":
		return keySet{}, fmt.Errorf("it is the provider's discovery document: give its jwks_uri, %.200q", document.URI)
	case err != nil || document.Keys == nil:
		return keySet{}, errors.New(`it is not a JWKS, as in {"keys": [...]}`)
	case len(document.Keys) > maxKeys:
		return keySet{}, fmt.Errorf("it has more than %d keys", maxKeys)
	}
	// The keys are read one by one, since a set may have kinds of keys that are meant for others.
	set := keySet{unusable: map[string]error{}}
	for _, text := range document.Keys {
		var members map[string]any
		if json.Unmarshal(text, &members) != nil {
			continue
		}
		key, err := parseKey(members)
		if err != nil {
			id, _ := members["kid"].(string)
			set.unusable[id] = err
		} else {
			set.usable = append(set.usable, key)
		}
	}
	return set, nil
}

// toRawURLBase64 rewrites padded or standard base64, which some providers publish against the specification.
var toRawURLBase64 = strings.NewReplacer("=", "", "+", "-", "/", "_")

func parseKey(members map[string]any) (jose.JSONWebKey, error) {
	// The set is trusted for where it came from, so a key's certificates add nothing, and a flaw in one must not cost the key.
	for _, name := range []string{"x5c", "x5t", "x5t#S256", "x5u"} {
		delete(members, name)
	}
	for _, name := range []string{"n", "e", "x", "y"} {
		number, isText := members[name].(string)
		if isText {
			members[name] = toRawURLBase64.Replace(number)
		}
	}
	text, _ := json.Marshal(members) // they have just been read from JSON
	var key jose.JSONWebKey
	err := key.UnmarshalJSON(text)
	if err != nil {
		return key, fmt.Errorf("it cannot be read: %.200s", err.Error())
	}
	public, isRSA := key.Key.(*rsa.PublicKey)
	switch {
	case !key.Valid() || !key.IsPublic():
		return key, errors.New("it is not a public key")
	case key.Use != "" && key.Use != "sig":
		return key, fmt.Errorf("its use is %.20q, and not signatures", key.Use)
	case isRSA && public.N.BitLen() < minRSABits:
		return key, fmt.Errorf("it is an RSA key of %d bits, and needs %d", public.N.BitLen(), minRSABits)
	}
	return key, nil
}
