package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

// emptyReply is the reply of an action that has nothing to report.
type emptyReply struct{}

// seqReply is the reply of an action that reports only a seq.
type seqReply struct {
	Seq uint64 `json:"seq,string"`
}

// encodeReply prints a reply struct as one line of JSON, without HTML escapes.
//
// In a reply struct, tag each 64-bit number with ",string", and start each list as an empty slice, so that it is
// printed as [] and not as null.
func encodeReply(reply any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(reply)
	return text.Bytes(), err
}

// formatAmounts turns the amounts into strings. The tag ",string" does not reach the values of a map.
func formatAmounts(amounts map[string]int64) map[string]string {
	texts := make(map[string]string, len(amounts))
	for currency, amount := range amounts {
		texts[currency] = strconv.FormatInt(amount, 10)
	}
	return texts
}

// formatTime prints a time in UTC, to the second.
func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// These are the precisions for formatSeconds.
const (
	millisecondDecimals = 3
	microsecondDecimals = 6
)

// formatSeconds returns a JSON number with a fixed count of decimals.
func formatSeconds(seconds float64, decimals int) json.Number {
	return json.Number(strconv.FormatFloat(seconds, 'f', decimals, 64))
}

// closeObject finishes an open object, and its line.
func closeObject(text []byte) []byte { return append(text, '}', '\n') }

// writeReply sends a reply struct. If it returns an error, it has sent nothing.
func writeReply(w http.ResponseWriter, status int, reply any) error {
	body, err := encodeReply(reply)
	if err != nil {
		return err
	}
	writeJSON(w, status, body)
	return nil
}

// writeReserved sends the JSON of a read, and reserves its memory until the caller has received it.
func writeReserved(w http.ResponseWriter, r *http.Request, body []byte) error {
	sh := shareOf(r)
	if len(body) > negligibleBytes && !sh.tryGrow(int64(cap(body))) {
		return errNoMemory
	}
	sh.endTurn()
	writeJSON(w, http.StatusOK, body)
	return nil
}

// writeJSON sends a complete JSON text, with the headers that its status calls for.
func writeJSON(w http.ResponseWriter, status int, body []byte) {
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	write(w, status, "application/json", body)
}

func writeText(w http.ResponseWriter, status int, text string) {
	write(w, status, "text/plain; charset=utf-8", []byte(text+"\n"))
}

var noSniff = []string{"nosniff"}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["X-Content-Type-Options"] = noSniff
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller that has gone will retry
}
