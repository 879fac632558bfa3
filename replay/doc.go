// Package replay turns journal entries into committed transactions, in order.
//
// A Position is a reader's place in the journal, and a State is a Position with the world at that place. History finds
// the transactions after any seq, in the journal or in the history files, and a Reader returns them one by one.
//
// The package is no part of worldd's API promise, and may change in any release.
//
// # Invariants
//
//   - The accept rule: a batch counts only if its epoch, term and number continue from the last accepted batch. The
//     leader runs ahead of the log, so the log can hold a batch that was computed on a state that never came to be.
//     Position.Advance applies the rule, and the server, recovery and the feed all go through it.
//   - Applying an entry reads no clock, manifest or Postgres, and runs no game rules. The same entries always give the
//     same world.
//   - A stamp (the time in a batch) is never rewritten. If the clock turns out to have been ahead, a later entry
//     records a Correction, which readers apply to the older stamps.
//
// # Entries
//
// The data of a command entry is varints and strings. A string is a varint length and then bytes. Times are
// microseconds since 1970.
//
//	epoch  | format | 1 | timeline |
//	batch  | format | 2 | epoch | term | number | time | first seq | seqs |
//	       | base index | base number | base seq | transactions ... |
//	hash   | format | 3 | seq | the leader's state hash at that seq |
//	clock  | format | 4 | epoch | the seq after which the stamps were ahead | by how much | the true time |
//
// # History files
//
// Most of a live world's journal is motion. Before a segment is pruned, its transactions are therefore copied to a
// compressed history file, without notices and with a blank for each event of motion, entities and timers. One blank
// transaction stands for each run of transactions that has nothing else. A world is never rebuilt from these files.
//
//	history/FIRST-LAST.ledger        the transactions from seq FIRST to seq LAST
//	twins/history/FIRST-LAST.ledger  its twin
//
// A history file is a header and then blocks. Sizes are in bytes, and fixed integers are little-endian. A record's seq
// and time are varints.
//
//	header  | "WORLDDLH" | format 4 | last time 8 | index 8 | epoch 8 | term 8 | batch 8 | size 8 | CRC32C 4 |
//	block   | length 4 | last seq 8 | data CRC32C 4 | header CRC32C 4 | data: one zstd frame of records |
//	record  | seq | time | transaction |
package replay
