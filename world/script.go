package world

// Script is a game's rules in TypeScript, compiled. The world only stores it: replay runs no script.
type Script struct {
	// Digest identifies the modules.
	Digest string `json:"digest"`
	// Modules has the module that the manifest names, and then those that it imports.
	Modules []ScriptModule `json:"modules,omitempty"`
}

// ScriptModule is one compiled file.
type ScriptModule struct {
	// Path is relative to the manifest's folder.
	Path      string `json:"path"`
	Code      string `json:"code"`
	SourceMap string `json:"source_map"`
	// Imports has the path of each module that the code imports, by the name that the code gives it.
	Imports map[string]string `json:"imports,omitempty"`
}
