// Package world holds a game world's ledger and entities, and the rules by which they change. It is a deterministic
// state machine: it does no I/O, reads no clock, starts no goroutine and stores no floating-point number.
//
// # The path of a transaction
//
// A caller sends a [Request], which is a list of ops. On the leader, [World.Execute] decides the request on the
// working world. Each op checks its rules and emits events, which are encoded as a [Transaction] for the journal.
// Once that is committed, [World.Apply] plays the same events on the committed world of every node.
//
//	Request --Execute--> Transaction --journal--> Apply
//	(working world: rules, undo log)              (committed world: no rules, state hash)
//
// # Invariants
//
//   - Execute and Apply change state through the same event code, and only Execute knows the rules. So a later change
//     of the rules cannot change what a journal means.
//   - A transaction is atomic. If Execute fails or refuses it, all of its writes are undone.
//   - No event can break the conservation of currency, give an item two holders, or use an id twice.
//   - A key keeps its first answer. A dated key is forgotten only once its date is refused, and an undated one never.
//   - A once key is used up by its first success, for ever.
//   - All state is rows of bytes and a few counters. Undo, the state hash and checkpoints work on rows, so they need
//     no code for each kind of thing. Hot rows stay in memory, and cold rows leave it once a checkpoint has them.
//
// # Where to look
//
//	execute.go, txn.go     deciding a request
//	ops.go, ops_*.go       the table of ops, and the rules of each: a new op goes here
//	events.go, events_*.go the table of events, and how each changes the rows: a new event goes here
//	transaction.go         a decided transaction's bytes; apply.go plays one, and answer.go has its answer
//	tables.go, rows*.go    the tables of hot rows, and their encodings: a new table goes here
//	game_tables.go         the tables that a game declares; ops_rows.go, game_indexes.go and game_queries.go use them
//	cold.go, memtable.go   the cold rows; keys.go and keys_dated.go have those of keys and once keys
//	undo.go, hash.go       what every write of a row keeps up to date
//	game.go, game_*.go     what a game's handlers can read and do
//	reading.go             transactions that only read; dependencies.go notes what they have read
//	holds.go, ops_holds.go goods that are out of reach for a time
//	hibernate.go, blob.go  taking idle accounts out of memory
//	exact*.go, retrace.go  the lines of restore lists
//	image.go, audit*.go    saving, loading and checking a whole world
//
// A smaller subject, such as timers or tokens, keeps its rows and its events together in one file. The fields of ops
// and events are in package field. Package request parses requests, and package reply prints answers.
//
// The package is no part of worldd's API promise, and may change in any release.
package world
