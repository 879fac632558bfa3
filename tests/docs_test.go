package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	markdownLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	codeBlock       = regexp.MustCompile("(?s)```.*?```")
	inlineCode      = regexp.MustCompile("`[^`]*`")
	notInAnchor     = regexp.MustCompile(`[^a-z0-9 _-]`)
)

func proseOf(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	must(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

func hasAnchor(prose, anchor string) bool {
	earlier := map[string]int{} // headings with the same anchor are numbered
	for _, heading := range markdownHeading.FindAllStringSubmatch(prose, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		plain := strings.ReplaceAll(words, " ", "-")
		if anchor == plain || earlier[plain] > 0 && anchor == fmt.Sprint(plain, "-", earlier[plain]) {
			return true
		}
		earlier[plain]++
	}
	return false
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(inlineCode.ReplaceAllString(proseOf(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !hasAnchor(proseOf(t, target), link[2]) {
				t.Errorf("%s: %s has no heading for #%s", page, target, link[2])
			}
		}
	}
}
