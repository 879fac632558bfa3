package ticker

// alarmStepFailing is raised on the leader from the failure of a deploy step until that step makes progress.
const alarmStepFailing = "step_failing"

// updateStepAlarm raises the alarm with a message, or clears it if the message is empty.
func (t *Ticker) updateStepAlarm(message string) {
	if message == "" {
		t.Alarms.Clear(alarmStepFailing)
	} else {
		t.Alarms.Raise(alarmStepFailing, message)
	}
}
