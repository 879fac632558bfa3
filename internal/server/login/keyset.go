package login

import (
	"bytes"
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

// keySet holds the keys that a provider has published. It may have no usable key: that is how a provider withdraws its
// last key.
type keySet struct {
	usable []jose.JSONWebKey
	// unusable has, by key id, the reason why each of the other keys cannot check a token.
	unusable map[string]error
}

// parseKeySet parses a JSON Web Key Set (JWKS).
func parseKeySet(text []byte) (keySet, error) {
	var document struct {
		Keys []json.RawMessage
		URI  string `json:"jwks_uri"`
	}
	const byteOrderMark = "\uFEFF"
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte(byteOrderMark)), &document)
	switch {
	case document.Keys == nil && document.URI != "":
		return keySet{}, fmt.Errorf("it is the provider's discovery document: give its jwks_uri, %.200q", document.URI)
	case err != nil || document.Keys == nil:
		return keySet{}, errors.New(`it is not a JWKS, as in {"keys": [...]}`)
	case len(document.Keys) > maxKeys:
		return keySet{}, fmt.Errorf("it has more than %d keys", maxKeys)
	}

	// The keys are parsed one by one, since a set may include kinds of keys that are meant for other programs.
	set := keySet{unusable: map[string]error{}}
	for _, text := range document.Keys {
		var members map[string]any
		if err := json.Unmarshal(text, &members); err != nil {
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

// parseKey parses one key from the members of its JSON object, and checks that it can verify signatures.
func parseKey(members map[string]any) (jose.JSONWebKey, error) {
	// The set is trusted for where it came from, so a key's certificates add nothing. A flaw in a certificate must not
	// make the key unusable.
	for _, name := range []string{"x5c", "x5t", "x5t#S256", "x5u"} {
		delete(members, name)
	}
	for _, name := range []string{"n", "e", "x", "y"} {
		if number, isText := members[name].(string); isText {
			members[name] = toRawURLBase64.Replace(number)
		}
	}

	text, _ := json.Marshal(members) // this cannot fail, since the members have just been read from JSON
	var key jose.JSONWebKey
	if err := key.UnmarshalJSON(text); err != nil {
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
