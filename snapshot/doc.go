// Package snapshot keeps checkpoints of the world in Pebble.
//
// A checkpoint is the world's rows at one position in the journal, so a start replays only the entries after it.
// Checkpoints is the folder of them. A Store is the open Pebble store of a running node: it writes the next checkpoint,
// and serves the cold rows that have left memory.
//
// The package is no part of worldd's API promise, and may change in any release.
//
// # Invariants
//
//   - A checkpoint is built under another name and published by one rename, so a crash never leaves half of one.
//   - Checkpoints share their unchanged tables through hard links. So that one bad sector cannot damage them all, each
//     gets a twin, which shares no file with it.
//   - The Store's directory is remade from a checkpoint at every start, so nothing in it has to survive a crash.
//   - A Store keeps only Pebble's tables on the disk. The manifest is in memory, so a full disk fails a checkpoint and
//     does not end the process.
//   - The row of a forgotten key may stay for some checkpoints. It is deleted only once an image has forgotten it.
//
// # Files
//
//	checkpoints/ID/             a whole Pebble store: tables (*.sst), a manifest, and so on
//	checkpoints/ID/CHECKPOINT   its description: its position, the state hash, and each other file's size and CRC32C
//	checkpoints/ID.partial/     a checkpoint that is being built or removed
//	checkpoints/ID.damaged/     a checkpoint that has been set aside
//	twins/checkpoints/ID/       the twin: the same files again
//	scratch/, scratch.next/     the Store's tables
//
// CHECKPOINT is a Checkpoint as sealed JSON (see disk.Seal). Between nodes, a checkpoint travels as a Stream:
//
//	| length of CHECKPOINT 4, little-endian | CHECKPOINT | each other file in turn |
package snapshot
