// Package datadir names the files through which worldctl finds a running server.
package datadir

// Default is the data directory when none is given.
const Default = "./worldd-data"

// DefaultHTTP is the API's address when none is given.
const DefaultHTTP = "127.0.0.1:7700"

// The server writes these at each start.
const (
	TokenFile = "admin.token"
	URLFile   = "server.url"
	// InstanceFile names the process, since after a crash another server may take its address.
	InstanceFile = "server.instance"
)

// InstanceHeader tells a server which process the caller means.
const InstanceHeader = "Worldd-Instance"
