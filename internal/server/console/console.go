// Package console serves the files of the operator's web page, which docs/console.md describes.
//
// The page only reads. Everything that it shows comes from /v1, with the token that the operator gives it, so the
// files themselves hold nothing of the world.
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

// files is the page as "make page" builds it from page/src. It is committed, so that running needs no Node.
//
//go:embed page/dist
var files embed.FS

// policy is the Content-Security-Policy of a page that holds a token and shows what players have typed. It requires
// trusted types and allows none, so the browser refuses to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// ServeFile sends one of the page's files. An empty name stands for index.html. If there is no such file, it sends
// nothing and returns false.
func ServeFile(w http.ResponseWriter, r *http.Request, name string) bool {
	name = cmp.Or(name, "index.html")
	content, err := files.ReadFile("page/dist/" + name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	// A game's page has the same origin, and could otherwise open the console and reach into it.
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	// The browser revalidates each time, so it never runs the console of an earlier release.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return true
}
