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
	// CertFile is written only by a server with TLS. It is that process's own certificate for LocalName.
	CertFile = "server.crt"
)

// LocalName is the name that worldctl asks a data directory's server for, by TLS.
const LocalName = "local.worldd.invalid"

// InstanceHeader tells a server which process the caller means.
const InstanceHeader = "Worldd-Instance"
