// Package calendar divides time into periods, such as days or seasons, which are the same on every node.
//
// Periods are counted from an anchor, at the anchor's own offset from UTC. No node's time zone matters, and there is no
// daylight saving time, so every day has 24 hours.
package calendar

import (
	"cmp"
	"errors"
	"time"
)

// The longest periods.
const (
	maxMonths = 120
	maxDays   = 3660
	maxHours  = 24 * maxDays
)

// defaultAnchor is midnight UTC on a Monday that is also the first of January.
var defaultAnchor = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// Schedule is a series of periods of equal length. A manifest writes it as {days = 7}, or with an anchor, as
// {months = 1, anchor = 2027-01-01T04:00:00+09:00}. Exactly one of the lengths is set.
type Schedule struct {
	Hours  int `json:"hours,omitempty"`
	Days   int `json:"days,omitempty"`
	Months int `json:"months,omitempty"`
	// Anchor is any moment at which a period begins. By default days begin at midnight UTC, weeks on Monday, and months
	// on their first day.
	Anchor Anchor `json:"anchor,omitzero"`
}

// Anchor is a moment that has to be written with its offset from UTC.
type Anchor struct{ time.Time }

// UnmarshalJSON decodes a time in the form of RFC 3339.
func (a *Anchor) UnmarshalJSON(text []byte) error {
	if a.Time.UnmarshalJSON(text) != nil {
		return errors.New("an anchor is a date and a time with an offset from UTC, such as 2027-01-04T04:00:00+09:00")
	}
	return nil
}

// Check returns an error unless the schedule has one length, which is at most ten years.
func (s Schedule) Check() error {
	longest := max(s.Hours, s.Days, s.Months)
	switch {
	case min(s.Hours, s.Days, s.Months) < 0 || longest == 0 || longest != s.Hours+s.Days+s.Months:
		return errors.New("give one of hours, days and months, as 1 or more")
	case s.Hours > maxHours || s.Days > maxDays || s.Months > maxMonths:
		return errors.New("a period is at most ten years")
	case s.Months > 0 && s.Anchor.Day() > 28:
		return errors.New("months need an anchor on a day from 1 to 28, which every month has")
	}
	return nil
}

// End returns the end of the period that has the given moment. That is always later than the moment, and is the start
// of the next period. The schedule must have passed [Schedule.Check].
func (s Schedule) End(moment time.Time) time.Time {
	anchor := s.Anchor.Time
	if anchor.IsZero() {
		anchor = defaultAnchor
	}
	if s.Months > 0 {
		return endOfMonths(anchor, s.Months, moment).UTC()
	}
	length := int64(cmp.Or(s.Hours, 24*s.Days)) * 3600
	elapsed := ((moment.Unix()-anchor.Unix())%length + length) % length
	return time.Unix(moment.Unix()-elapsed+length, 0).UTC()
}

func endOfMonths(anchor time.Time, length int, moment time.Time) time.Time {
	// A time that was parsed with the offset of the machine's zone is in that zone, which may have daylight saving.
	_, offset := anchor.Zone()
	zone := time.FixedZone("", offset)
	anchor = anchor.In(zone).Truncate(time.Second)
	moment = moment.In(zone)

	months := 12*(moment.Year()-anchor.Year()) + int(moment.Month()-anchor.Month())
	months -= (months%length + length) % length
	if end := anchor.AddDate(0, months, 0); end.After(moment) {
		return end
	}
	return anchor.AddDate(0, months+length, 0)
}
