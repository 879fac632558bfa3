// Package journal is the write-ahead log: numbered, checksummed entries in segment files. It is also Raft's log.
//
// Open reads a journal without changing it, and StartWriting makes it writable. Append adds entries, and a Reader reads
// them by index. Cut drops the newest entries, and Prune the oldest.
//
// The package is no part of worldd's API promise, and may change in any release.
//
// # Invariants
//
//   - An entry is on the disk when Append returns.
//   - After a failed sync, or a write that failed for any reason but a full disk, no write succeeds.
//   - Every read checks a checksum. The read that meets damage reports it, so earlier entries can still be saved.
//   - Bytes are never reused. A cut begins a new segment, whose first index supersedes that entry and all later entries
//     in the segments before it.
//
// # Files
//
//	journal/0000000001.wal ...        the segments; only the newest is written
//	journal/HEAD                      the numbers of the oldest and the newest segment, so that a lost file is noticed
//	journal/spare                     the next segment, which is filled with zeros in the background
//	twins/journal/0000000001.wal ...  the twins: a second copy of each segment
//
// A segment is a header, then records, then zeros. Sizes are in bytes, and all integers are little-endian.
//
//	header  | "WORLDDWL" | format 4 | flags 4 | number 8 | first index 8 | previous end 8 |
//	        | size 8 | committed 8 | created 8 | salt 4 | CRC32C 4 |
//	record  | header CRC32C 4 | data CRC32C 4 | length 4 | type 4 | synced 8 |
//	        | index 8 | term 8 | committed 8 | data |
//
// "Previous end" is the offset at which the valid records of the previous segment end. "Committed" is the watermark: an
// index up to which entries were known to be committed. A record's header checksum starts from the segment's salt XOR
// the record's offset, so neither a misplaced write nor a user's bytes can be mistaken for a record.
//
// # Torn tails
//
// A crash can leave half a write at the end of the newest segment. That is a torn tail, and it looks like damage.
// To tell them apart, "synced" says how much of the segment was on the disk when the record was written. A record thus
// vouches for the records before that offset. A bad record is damage if a later record vouches for it, and is otherwise
// a torn tail, which Open leaves out. When appends pause, a mark (a record with no entry) vouches for the last one.
//
// # Twins
//
// Each record is repeated in the segment's twin once it has been synced. The twin is synced in the background, so no
// commit waits for it. A read that meets damage takes the record from the twin, and Scrub rebuilds the damaged file.
package journal
