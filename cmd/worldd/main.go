// Command worldd is the stock server, which runs the game of package realm.
package main

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/realm"
)

func main() { worldd.Main(realm.New()) }
