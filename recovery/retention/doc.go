// Package retention decides which files a data directory keeps, and deletes the others.
//
// A Pass is a loop over a list of steps, each of which deletes or writes one thing. It runs the first step that has
// work to do, measures the disk again, and starts over. The steps in pressure.go free a disk that is short of room,
// the least harmful first. The steps in limits.go apply the operator's limits of age and size.
//
// "Ledger history" below is the transactions without their events of motion, entities and timers. It is what a history
// file keeps of a journal segment.
//
// The package is no part of worldd's API promise, and may change in any release.
//
// # Invariants
//
//   - The journal from the newest checkpoint that has a twin is never deleted, nor are its twins. So the present state
//     always has two copies.
//   - A segment's ledger history goes into a history file before the segment, or its twin, is deleted. The only
//     exception is a disk that has no room for that file.
//   - Ledger history is deleted last: when it passes the age limit, when the history files alone pass the size limit,
//     or when nothing else frees enough of a disk that is nearly full.
//
// # Files
//
// A pass deletes from journal/, checkpoints/ and history/, and from their twins. The package's only file of its own is
// "reserve": up to 8 MiB of zeros, which a node gives up so that it can start on a full disk.
package retention
