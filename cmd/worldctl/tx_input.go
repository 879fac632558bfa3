package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/encoding/usertext"
	"github.com/worlddb/worldd/world/request"
)

// txText is a transaction of the input, which has been checked and is sent as it was written.
type txText struct {
	key, json string
	// repeatsRefusal marks a line of a restore list that has done its job when its key is refused.
	repeatsRefusal bool
}

// readTxs reads transactions from source, which is JSON itself, the path of a file, or "-" for standard input.
func readTxs(source string) ([]txText, error) {
	name, data, err := readSource(source)
	if err != nil {
		return nil, err
	}
	decoded, err := usertext.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	text := string(decoded)
	txs, offset, err := splitTxs(text)
	if err != nil {
		line := 1 + strings.Count(text[:offset], "\n")
		return nil, fmt.Errorf("%s:%d: %w; nothing was sent", name, line, err)
	}
	return txs, nil
}

// readSource returns the content of a source, and the name by which messages refer to it.
func readSource(source string) (name string, data []byte, err error) {
	if trimmed := strings.TrimSpace(source); strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") {
		return "the argument", []byte(source), nil
	}
	data, err = cli.ReadFile(source, maxInputBytes)
	if source == "-" {
		return "standard input", data, err
	}
	return source, data, err
}

// splitTxs splits text into transactions and checks each. With an error, it also returns the error's offset in text.
func splitTxs(text string) (txs []txText, offset int, err error) {
	var parser request.Parser
	s := jsonscan.New(text)
	readTx := func() {
		s.Peek() // skips white space
		start := s.Offset()
		tx := s.Skip()
		offset = s.Offset()
		if s.Err() == nil {
			req := parser.Parse(tx)[0]
			s.Fail(req.Err)
			offset = start
			txs = append(txs, txText{key: req.Key, json: tx, repeatsRefusal: req.RepeatsRefusal()})
		}
	}

	for s.Peek() != 0 {
		offset = s.Offset()
		switch {
		case s.Peek() == '[':
			s.Array(readTx)
		case isBatch(s):
			s.Object(func(name string) {
				if name != "txs" {
					s.Fail(jsonscan.Unknown(name))
				}
				s.Array(readTx)
			})
		default:
			readTx()
		}
	}
	s.End()
	if len(txs) == 0 {
		s.Fail(errors.New("there is no transaction"))
	}
	return txs, offset, s.Err()
}

var errStopScanning = errors.New("looked at the first member")

// isBatch reports whether the next value is an object whose first member is "txs". It reads a copy of the scanner.
func isBatch(ahead jsonscan.Scanner) bool {
	firstName := ""
	ahead.Object(func(name string) {
		firstName = name
		ahead.Fail(errStopScanning)
	})
	return firstName == "txs"
}
