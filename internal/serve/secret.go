package serve

import (
	"bytes"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/disk"
)

// ownKeyFile holds the cluster key of a node that was given none. Every secret derives from that key.
const ownKeyFile = "cluster.key"

func ownKey(dataDir string) ([]byte, error) {
	path := filepath.Join(dataDir, ownKeyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = []byte(rand.Text() + rand.Text() + "\n")
		err = disk.Replace(disk.OS{}, path, key)
	}
	if key = bytes.TrimSpace(key); err == nil && len(key) < 32 {
		err = disk.Damaged(path, "a key has 32 bytes or more: delete the file to have a new key, and a new admin token, made")
	}
	return key, err
}

func adminToken(dataDir string) (string, error) {
	if token := strings.TrimSpace(os.Getenv("WORLDD_ADMIN_TOKEN")); token != "" {
		return token, nil
	}
	key, err := ownKey(dataDir)
	if err != nil {
		return "", err
	}
	token, err := hkdf.Key(sha256.New, key, nil, "worldd admin token", 24)
	return hex.EncodeToString(token), err
}
