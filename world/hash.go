package world

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"
)

// Hash returns the state hash, which identifies the whole logical state. It takes constant time.
func (w *World) Hash() string {
	sum := sha256.Sum256(w.appendSummary(nil))
	return hex.EncodeToString(sum[:16])
}

// appendSummary appends the counters and the digests. They are the state hash's input, and begin an image's head.
func (w *World) appendSummary(dst []byte) []byte {
	for _, v := range []uint64{
		w.seq, uint64(w.accounts), uint64(w.lastContainer), uint64(w.lastItem), uint64(w.lastVersion), uint64(w.sleepers),
		uint64(w.lastEntity), uint64(w.tick), uint64(w.clockMillis),
		w.hotDigest.lo, w.hotDigest.hi, w.coldDigest.lo, w.coldDigest.hi,
	} {
		dst = binary.LittleEndian.AppendUint64(dst, v)
	}
	return dst
}

// digest is the sum of the hashes of a set of rows, so rows can be added and removed in any order.
// It detects accidents; it does not resist an attacker.
type digest struct{ lo, hi uint64 }

func (d *digest) add(row digest) {
	d.lo += row.lo
	d.hi += row.hi
}

func (d *digest) remove(row digest) {
	d.lo -= row.lo
	d.hi -= row.hi
}

// hashRow returns the hash of one row. The prefix says which table, or which kind of cold row, it belongs to.
func (w *World) hashRow(prefix byte, key, value []byte) digest {
	if prefix == deploymentTable.prefix() {
		value = value[min(deploymentTimeBytes, len(value)):] // see Deployment.AtMicros
	}
	buf := append(w.hashBuf[:0], prefix, byte(len(key)), byte(len(key)>>8))
	buf = append(buf, key...)
	w.hashBuf = append(buf, value...)
	h := xxh3.Hash128(w.hashBuf)
	return digest{lo: h.Lo, hi: h.Hi}
}
