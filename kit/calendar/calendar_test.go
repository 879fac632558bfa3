package calendar_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/kit/calendar"
)

func TestAPeriodEndsByItsAnchor(t *testing.T) {
	for _, c := range [][3]string{
		{`{"days":1}`, "2030-01-01T23:59:59.999Z", "2030-01-02T00:00:00Z"},
		{`{"days":1}`, "2030-01-02T00:00:00Z", "2030-01-03T00:00:00Z"},
		{`{"days":7}`, "2030-01-01T12:00:00Z", "2030-01-07T00:00:00Z"},
		{`{"hours":6}`, "2030-01-01T12:00:00Z", "2030-01-01T18:00:00Z"},
		{`{"days":1,"anchor":"2040-06-01T04:00:00+09:00"}`, "2030-01-01T12:00:00Z", "2030-01-01T19:00:00Z"},
		{`{"months":1}`, "2032-02-29T12:00:00Z", "2032-03-01T00:00:00Z"},
		{`{"months":3}`, "2030-04-01T00:00:00Z", "2030-07-01T00:00:00Z"},
		{`{"months":1,"anchor":"2027-01-01T04:00:00+09:00"}`, "2030-02-28T18:59:59Z", "2030-02-28T19:00:00Z"},
		{`{"months":1,"anchor":"2027-01-01T04:00:00+09:00"}`, "2030-02-28T19:00:00Z", "2030-03-31T19:00:00Z"},
		{`{"months":12,"anchor":"2040-06-15T00:00:00-05:00"}`, "2030-01-01T00:00:00Z", "2030-06-15T05:00:00Z"},
	} {
		var schedule calendar.Schedule
		moment, err := time.Parse(time.RFC3339, c[1])
		if err := cmp.Or(err, json.Unmarshal([]byte(c[0]), &schedule), schedule.Check()); err != nil {
			t.Fatal(err)
		}
		if got := schedule.End(moment).Format(time.RFC3339); got != c[2] {
			t.Errorf("%s at %s ends at %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestABadScheduleIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                    "give one of",
		`{"days":-1}`:           "give one of",
		`{"days":1,"months":1}`: "give one of",
		`{"days":4000}`:         "at most ten years",
		`{"months":1,"anchor":"2027-01-31T00:00:00Z"}`: "from 1 to 28",
		`{"days":1,"anchor":"2027-01-01T00:00:00"}`:    "with an offset from UTC",
	} {
		var schedule calendar.Schedule
		err := json.Unmarshal([]byte(text), &schedule)
		if got := fmt.Sprint(cmp.Or(err, schedule.Check())); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", text, got)
		}
	}
}
