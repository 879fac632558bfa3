package node

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// The codes of the alarms about the node's own state, disk and clock.
const (
	alarmDiverged         = "diverged"
	alarmDamaged          = "damaged"
	alarmDamageRepaired   = "damage_repaired"
	alarmDiskLow          = "disk_low"
	alarmDiskFull         = "disk_full"
	alarmClock            = "clock"
	alarmClockCorrected   = "clock_corrected"
	alarmCheckpointFailed = "checkpoint_failed"
	alarmNoTwin           = "checkpoint_single_copy"
	alarmEraseFailed      = "erase_failed"
)

// eventAlarmTime is how long an alarm lasts that tells of something past.
const eventAlarmTime = 24 * time.Hour

// Alarm is a condition that an operator should look into. The runbook has a section for each code.
type Alarm struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// alarms holds the node's present alarms, one for each code.
type alarms struct {
	mu       sync.Mutex
	messages map[string]string
	// ends has when each alarm about something past will end by itself.
	ends map[string]time.Time
}

func newAlarms() *alarms {
	return &alarms{messages: map[string]string{}, ends: map[string]time.Time{}}
}

// raiseAlarm sets the message of an alarm, and logs it if the alarm was not raised already.
func (n *Node) raiseAlarm(code, message string) {
	n.alarms.mu.Lock()
	defer n.alarms.mu.Unlock()
	if _, raised := n.alarms.messages[code]; !raised {
		n.log.Error("ALARM: "+message, "code", code)
	}
	n.alarms.messages[code] = message
}

// raiseEventAlarm raises an alarm that ends by itself, and logs each event.
func (n *Node) raiseEventAlarm(code, message string) {
	n.log.Error("ALARM: "+message, "code", code)
	n.alarms.mu.Lock()
	defer n.alarms.mu.Unlock()
	n.alarms.messages[code] = message
	n.alarms.ends[code] = time.Now().Add(eventAlarmTime)
}

// clearAlarm ends an alarm. It does nothing if the alarm is not raised.
func (n *Node) clearAlarm(code string) {
	n.alarms.mu.Lock()
	defer n.alarms.mu.Unlock()
	if _, raised := n.alarms.messages[code]; raised {
		n.log.Info("an alarm has ended", "code", code)
		delete(n.alarms.messages, code)
	}
}

// Alarms returns the present alarms in the order of their codes. The list is empty, and not nil, when all is well.
func (n *Node) Alarms() []Alarm {
	n.alarms.mu.Lock()
	defer n.alarms.mu.Unlock()
	for code, end := range n.alarms.ends {
		if time.Now().After(end) {
			delete(n.alarms.messages, code)
			delete(n.alarms.ends, code)
		}
	}
	list := []Alarm{}
	for _, code := range slices.Sorted(maps.Keys(n.alarms.messages)) {
		list = append(list, Alarm{code, n.alarms.messages[code]})
	}
	return list
}

func (n *Node) registerAlarmGauge() {
	n.Metrics.Gauges("worldd_alarm", "1 for each alarm that is raised.", "code", func() map[string]int64 {
		raised := map[string]int64{}
		for _, alarm := range n.Alarms() {
			raised[alarm.Code] = 1
		}
		return raised
	})
}
