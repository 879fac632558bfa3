package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum continues the CRC32C crc over data.
func Checksum(crc uint32, data []byte) uint32 { return crc32.Update(crc, castagnoli, data) }

// sealLine is the first line of a sealed file: the format, and the checksum of the rest.
const sealLine = "worldd %d %08x"

// Seal encodes a small file: a line with the format and a checksum, then v as JSON.
func Seal(v any) []byte {
	body, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		panic(err) // callers pass plain structs
	}
	body = append(body, '\n')
	return append(fmt.Appendf(nil, sealLine+"\n", Format, Checksum(0, body)), body...)
}

// Unseal checks the result of Seal and decodes it into v. The path is used only in errors.
func Unseal(path string, data []byte, v any) error {
	line, body, _ := bytes.Cut(data, []byte("\n"))
	var format uint64
	var crc uint32
	if _, err := fmt.Sscanf(string(line), sealLine, &format, &crc); err != nil || format == 0 {
		return Damaged(path, "its first line is not worldd's")
	}
	if err := CheckFormat(path, format); err != nil {
		return err
	}
	if string(line) != fmt.Sprintf(sealLine, format, Checksum(0, body)) {
		return Damaged(path, "wrong checksum")
	}
	if err := json.Unmarshal(body, v); err != nil {
		return Damaged(path, "%v", err)
	}
	return nil
}

// ReadSealed reads a sealed file into v.
func ReadSealed(fsys FS, path string, v any) error {
	data, err := ReadFile(fsys, path)
	if err != nil {
		return err
	}
	return Unseal(path, data, v)
}

// CheckSealed is ReadSealed for a file that must exist, in a directory whose format is known from other files. No
// checksum covers the format's digit, so it reports a newer format as damage.
func CheckSealed(fsys FS, path string, v any) error {
	err := ReadSealed(fsys, path, v)
	if errors.Is(err, errNewerFormat) {
		return Damaged(path, "its first line names a newer format")
	}
	return AsDamage(path, err)
}
