package social

import (
	"strings"
	"unicode"
)

// The characters that begin and end a run of text in another direction.
const (
	leftToRightEmbedding = '\u202a'
	rightToLeftEmbedding = '\u202b'
	popEmbedding         = '\u202c'
	leftToRightOverride  = '\u202d'
	rightToLeftOverride  = '\u202e'
	leftToRightIsolate   = '\u2066'
	rightToLeftIsolate   = '\u2067'
	firstStrongIsolate   = '\u2068'
	popIsolate           = '\u2069'
)

// isBalanced reports whether each line of a text ends every change of direction that it begins, and no other. Anything
// else would reach into the text that a client shows around it.
func isBalanced(text string) bool {
	var awaited []rune
	for _, r := range text {
		switch r {
		case leftToRightEmbedding, rightToLeftEmbedding, leftToRightOverride, rightToLeftOverride:
			awaited = append(awaited, popEmbedding)
		case leftToRightIsolate, rightToLeftIsolate, firstStrongIsolate:
			awaited = append(awaited, popIsolate)
		case popEmbedding, popIsolate:
			if len(awaited) == 0 || awaited[len(awaited)-1] != r {
				return false
			}
			awaited = awaited[:len(awaited)-1]
		case '\n', '\r':
			if len(awaited) > 0 {
				return false
			}
		}
	}
	return len(awaited) == 0
}

// Balanced makes a text that has not passed [CheckText] safe to show among others. If the text's changes of direction
// are not balanced, it removes them all.
func Balanced(text string) string {
	if isBalanced(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}
