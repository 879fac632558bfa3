// Package console is the operator's web page. It only reads, and all that it shows comes from /v1, with the
// token that the operator gives it. docs/console.md describes it.
package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"time"
)

// The page is built from page/src by make page, and is committed so that running needs no Node.
//
//go:embed page/dist
var files embed.FS

// policy guards a page that holds a token and shows what players have typed. With no trusted types, the browser
// refuses to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ServeFile sends one of the page's files, or for "" the page. It reports false, and sends nothing, if there is no such file.
func ServeFile(w http.ResponseWriter, r *http.Request, name string) bool {
	name = cmp.Or(name, "index.html")
	content, err := files.ReadFile("page/dist/" + name)
	if err != nil {
		return false
	}
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	// A game's page has the same origin, and could otherwise open the console and reach into it.
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	// A browser asks each time, so it never runs the console of the last release.
	h.Set("Cache-Control", "no-cache")
	h.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return true
}
