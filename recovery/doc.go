// Package recovery opens, checks and repairs data directories.
//
// The server's start and worldctl's offline commands share one path: load the newest intact checkpoint (load.go), and
// replay the journal after it (replay.go). These are the ways in:
//
//	Start         opens a directory for the server, and creates a world in it if it has none
//	Verify        checks everything in a directory, and changes nothing
//	Recover       writes a fresh checkpoint in place, or restores a directory or a backup into a new directory
//	Dir.FindBase  lets a running server load its state again, when a table has no good copy
//	RefillVault   makes lost blobs again from the journal
//	Dump          lists the journal's entries
//
// The package is no part of worldd's API promise, and may change in any release.
//
// # Invariants
//
//   - One process at a time uses a data directory. The lock is an flock on the directory.
//   - A directory that is being created or restored says so in its identity file until the work is done, so a crash
//     never leaves something that looks like a whole world.
//   - A recovery that changes history only reads its source. It writes a new directory, on a new timeline, and refuses
//     a directory that holds anything but an interrupted recovery.
//   - A node of a cluster replays only what it knows to be committed, unless the operator asks for the rest.
//
// # The data directory
//
//	identity      the format, the timeline, and the node's place in a cluster (Identity)
//	vote          Raft's term and vote (package journal/vote)
//	journal/      the write-ahead log (package journal)
//	checkpoints/  the checkpoints (package snapshot)
//	history/      the history files (package replay)
//	twins/        a second copy of each of the above, under the same path
//	scratch/      the open checkpoint store, which each start makes again; also scratch.next/
//	reserve       zeros that are given up on a full disk (package recovery/retention)
//	set-aside-*/  the old data of a node that has been rebuilt from its peers (SetAside)
//
// docs/formats.md also lists the files that the server adds, such as its keys.
package recovery
