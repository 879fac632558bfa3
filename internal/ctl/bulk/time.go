package bulk

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// isoTime matches a date with its year first, which may be followed by a time of day and a zone.
var isoTime = regexp.MustCompile(`(?i)^(\d{4})[-/](\d\d?)[-/](\d\d?)` +
	`(?:[T ](\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:(Z|UTC|GMT)|([-+]\d\d)(?::?(\d\d))?)?)?$`)

// parseTime reads a time as spreadsheets and databases write it. A time that names no zone is in zone, and is refused
// if that is nil.
func parseTime(cell string, zone *time.Location) (time.Time, error) {
	text := strings.TrimPrefix(cell, "'")
	m := isoTime.FindStringSubmatch(text)
	if m == nil {
		// In 01/02/2027, nothing says which number is the month.
		return time.Time{}, fmt.Errorf("%.40q is not a time with its year first: write it as 2027-01-05T14:30:00Z", text)
	}
	date := fmt.Sprintf("%s-%02s-%02s", m[1], m[2], m[3])
	clock := fmt.Sprintf("%02s:%02s%s", m[4], m[5], cmp.Or(m[6], ":00"))
	offset := fmt.Sprintf("%s:%02s", cmp.Or(m[8], "+00"), m[9])
	hasZone := m[7] != "" || m[8] != ""
	at, err := time.Parse(time.RFC3339, date+"T"+clock+offset)
	switch {
	case err != nil:
		return at, fmt.Errorf("there is no such time as %.40s", text)
	case hasZone:
		return at, nil
	case zone == nil:
		return at, fmt.Errorf("%.40s names no time zone: give --time-zone, such as UTC or Europe/Berlin", text)
	}

	instants := instantsShowing(at, zone)
	if len(instants) != 1 {
		return at, fmt.Errorf("the clocks of %s skip or repeat %.40s: add its offset, such as +01:00", zone, text)
	}
	return instants[0], nil
}

// instantsShowing returns the instants at which the clocks of a zone show what a UTC clock shows at wall. Around a
// change of the clocks, there may be none or two.
func instantsShowing(wall time.Time, zone *time.Location) []time.Time {
	var instants []time.Time
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second)
		_, actual := instant.In(zone).Zone()
		if actual == offset && (len(instants) == 0 || !instants[0].Equal(instant)) {
			instants = append(instants, instant)
		}
	}
	return instants
}
