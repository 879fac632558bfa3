package social

import (
	"crypto/sha256"
	"fmt"
)

// maxKeyBytes is the longest key that a table takes.
const maxKeyBytes = 255

// PairKey returns the key of a row about two accounts, in that order. Two ids can be too long for one key, and the key
// is then their hash.
func PairKey(first, second string) string {
	key := first + "/" + second
	if len(key) > maxKeyBytes {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return key
}
