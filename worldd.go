// Package worldd builds a worldd server for a game.
//
// The stock binary, in cmd/worldd, is a short user of this package.
package worldd

import (
	"os"

	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/internal/serve"
)

// Game is what a binary brings to the server.
type Game struct {
	// Manifest is the TOML that a new world begins with when no --world is given.
	Manifest []byte
}

// Main runs the worldd command line for a game, and exits the process.
func Main(game Game) { os.Exit(cli.Run(serve.Command(game.Manifest), nil)) }
