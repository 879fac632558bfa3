// Command worldd is the stock server.
package main

import (
	_ "embed"

	"github.com/worlddb/worldd"
)

//go:embed world.toml
var starter []byte

func main() { worldd.Main(worldd.Game{Manifest: starter}) }
