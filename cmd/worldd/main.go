// Command worldd is the stock server.
package main

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/realm"
)

func main() { worldd.Main(realm.New()) }
