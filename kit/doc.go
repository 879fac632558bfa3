// Package kit holds game modules, one in each of its directories, that a studio can pick singly. docs/kit.md describes them.
// They use only the public API, so any can be copied and changed.
package kit
