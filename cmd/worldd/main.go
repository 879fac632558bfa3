// Command worldd is the stock server.
package main

import (
	_ "embed"

	"github.com/worlddb/worldd"
)

//go:embed world.toml
var starter string

func main() { worldd.Main(worldd.NewGame(starter)) }
