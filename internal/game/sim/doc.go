// Package sim runs a game on the leader's working world: its handlers, its tick and its zones.
//
// A game is a set of [Rules]: component, timer and notice types, commands, systems, hooks and settings. Each new leader
// starts a [Sim] from the rules. The Sim hands every run of a handler an [Invocation], through which the handler reads
// the world and emits events. The root package wraps Rules and Invocation in a typed API. Followers and replay apply
// only the events, so they run no game code.
//
// Queries and views only read. A [Reader] runs them, on any node, on a snapshot of the committed world.
//
// # Invariants
//
//   - The package starts no goroutine, and is handed the game's time by [Env]. One goroutine at a time may use a Sim.
//   - Everything that lasts is in the world's rows. The scene (scene.go) is only an index of those rows. The world
//     notifies it of every write, undos included, and a new leader builds it again.
//   - A tick (tick.go) is several transactions, and the world is consistent after each of them.
//   - A handler's panic, or an error that is not a refusal, becomes a [Fault], and the handler's effects are discarded.
//   - A steady tick allocates nothing.
//
// # Places and zones
//
// A place is one coordinate space: the open world, or an instance. The open world is divided into rectangular zones,
// and an instance is a single zone. A zone ticks only while it is awake, which is while a player is in it or near it.
// Along each border between zones runs a band, the seam, in which an entity stays with the zone that already owns it.
// An entity that moves past the seam is handed off to the next zone.
package sim
