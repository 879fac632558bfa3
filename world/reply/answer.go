// Package reply prints the world's answers, accounts and transactions as the JSON that the API and the feed send.
//
// These are the server's busiest replies, so each function appends to its caller's buffer and uses no reflection.
// Every 64-bit number is printed as a string. Nothing here changes the world.
//
// The package is no part of worldd's API promise, and may change in any release.
package reply

import (
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// AppendAnswer appends "results" or "error" to the object that dst has open.
func AppendAnswer(dst []byte, answer world.Answer) []byte {
	if answer.Refused() {
		return appendError(dst, answer.Refusal())
	}
	dst = append(jsonscan.Name(dst, "results"), '[')
	results := answer.Results()
	var result world.Result
	for results.Next(&result) {
		dst = AppendResult(jsonscan.Comma(dst), &result)
	}
	return append(dst, ']')
}

// MaxAnswerBytes returns a size that AppendAnswer's text does not exceed.
func MaxAnswerBytes(answer world.Answer) int {
	const mostPerByte = 13 // the two stored bytes of a small item take 26
	const fixedBytes = 100
	return mostPerByte*answer.Size() + fixedBytes
}

// AppendRefusal appends a refusal as "error" to the object that dst has open.
func AppendRefusal(dst []byte, refusal *world.Refusal) []byte {
	return AppendAnswer(dst, world.RefusalAnswer(refusal))
}

func appendError(dst []byte, refusal world.RecordedRefusal) []byte {
	dst = append(jsonscan.Name(dst, "error"), '{')
	dst = jsonscan.TextMember(dst, "code", refusal.Code)
	if refusal.Op >= 0 {
		dst = appendNumber(dst, "op", int64(refusal.Op))
	}
	if refusal.HasCounts() {
		dst = jsonscan.IntMember(dst, "have", refusal.Have)
		dst = jsonscan.IntMember(dst, "need", refusal.Need)
	}
	if refusal.GameCode != "" {
		dst = jsonscan.TextMember(dst, "game_code", refusal.GameCode)
	}
	dst = jsonscan.TextMember(dst, "message", refusal.Message)
	return append(dst, '}')
}

// appendNumber appends a member that is small enough to be a JSON number.
func appendNumber(dst []byte, name string, value int64) []byte {
	return strconv.AppendInt(jsonscan.Name(dst, name), value, 10)
}

// AppendResult appends the result of one op as a whole object.
func AppendResult(dst []byte, result *world.Result) []byte {
	dst = append(dst, '{')
	if result.Parts&world.PartAmount != 0 {
		dst = jsonscan.IntMember(dst, "amount", result.Amount)
	}
	if len(result.Items) > 0 {
		dst = jsonscan.IntMember(dst, "item", result.Items[0].ID)
		dst = appendLots(jsonscan.Name(dst, "items"), result.Items)
	}
	if result.Parts&world.PartVersion != 0 {
		dst = jsonscan.IntMember(dst, "version", result.Version)
	}
	if result.Parts&world.PartValue != 0 {
		dst = append(jsonscan.Name(dst, "value"), result.Value...)
	}
	if result.Parts&world.PartEntity != 0 {
		dst = jsonscan.IntMember(dst, "entity", result.Entity)
	}
	if result.Parts&world.PartCreated != 0 {
		dst = jsonscan.BoolMember(dst, "created", result.Created)
	}
	return append(dst, '}')
}

func appendLots(dst []byte, lots []world.Lot) []byte {
	dst = append(dst, '[')
	for _, lot := range lots {
		dst = append(jsonscan.Comma(dst), '{')
		dst = jsonscan.IntMember(dst, "id", lot.ID)
		dst = jsonscan.IntMember(dst, "quantity", lot.Quantity)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}
