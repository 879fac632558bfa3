// Package kit holds ready-made game modules, one in each subdirectory, such as mail, auctions and combat.
//
// A game adds the modules that it wants by calling each one's Add function, and configures them in its manifest. The
// modules use only the public API, so you can also copy one and change it. docs/kit.md describes their rules and
// settings.
//
// In these packages, a player's bag is its account's default container.
package kit
