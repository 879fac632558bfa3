// Package backup reads and writes backups and archives.
//
// A backup is one file with all of a world's rows at one position. An archive is a directory with the committed journal
// entries, which carry a backup forward to any later point, and with the blobs of hibernated accounts.
//
// The package is no part of worldd's API promise, and may change in any release.
//
// # Invariants
//
//   - A file of entries or a pack is written under a temporary name, synced and renamed, and never changes afterwards.
//     Several nodes can therefore share one archive.
//   - A pack is removed only after a newer pack has all of its blobs that are still needed.
//   - No entry is read from an archive's file until the whole file has proved intact, and of the right history.
//
// # The files of an archive
//
//	TIMELINE/FIRST-LAST.archive  the entries from index FIRST to index LAST
//	TIMELINE/INDEX.backup-taken  an empty file, which says that a backup was taken at that index
//	TIMELINE/blobs/NAME.blobs    a pack of blobs
//
// # Backups and files of entries
//
// Both have the same layout. Sizes are in bytes.
//
//	file   | "WORLDDBK" or "WORLDDAR" | format 1 | one zstd frame, with its checksum |
//	frame  | head | key | value | key | value ... | an empty key | tail |
//
// Each part of the frame is a varint length and then bytes. The head and the tail are JSON, and a file without its tail
// is partial. In a backup, each key and value is a row. In a file of entries, the key is an entry's index, term and
// type, and the value is its data.
//
// # Packs
//
// Each record has a checksum of its own, so one bad bit costs one blob. Fixed integers are little-endian.
//
//	pack    | "WORLDDBL" | format 1 | records | index | count 4 | CRC32C 4 |
//	record  | length 4 | CRC32C 4 | account | seq | blob |
//	index   | the low 32 bits of a record's seq 4 | its offset 4 | ..., in order
//
// The last checksum covers the first nine bytes, the index and the count.
package backup
