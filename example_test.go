package worldd_test

import "github.com/worlddb/worldd"

// A studio's own binary has the stock one's command line, and its own starter manifest.
func ExampleMain() {
	worldd.Main(worldd.Game{Manifest: []byte(`
		name = "skyport"
		[currencies.credits]
		[items.fuel]
		stack = 50
	`)})
}
