package api

import (
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/server/metrics"
)

func TestReplyStructsKeepTheConventionsOfTheAPI(t *testing.T) {
	for _, c := range []struct {
		reply any
		want  string
	}{
		{emptyReply{}, `{}`},
		{nameReply{Account: "<a&b>"}, `{"account":"<a&b>"}`},
		{seqReply{Seq: 1 << 60}, `{"seq":"1152921504606846976"}`},
		{
			memberReply{Node: "a", Error: "down"},
			`{"node":"a","address":"","voter":false,"joining":false,"error":"down"}`,
		},
		{newSinkReply(sink.Status{State: "s", Error: "e", Seq: 1}), `{"state":"s","error":"e"}`},
		{
			newSinkReply(sink.Status{State: "s", Known: true}),
			`{"state":"s","seq":"0","lag_events":"0","lag_seconds":0.000,"gaps":[]}`,
		},
		{
			newSinkReply(sink.Status{State: "s", Known: true, LostAccounts: 2, Gaps: []sink.Gap{{First: 3, Last: 4}}}),
			`{"state":"s","lost_accounts":"2","seq":"0","lag_events":"0","lag_seconds":0.000,` +
				`"gaps":[{"first_seq":"3","last_seq":"4"}]}`,
		},
		{
			newSampleReply(&metrics.Sample{Millis: 5, Span: time.Second, SinkKnown: true}),
			`{"millis":"5","seconds":1.000000,"seq":"0","events":"0","transactions":"0","players":"0","entities":"0",` +
				`"sink_lag_seconds":0.000000,"supply":{}}`,
		},
	} {
		got, err := encodeReply(c.reply)
		if err != nil || string(got) != c.want+"\n" {
			t.Errorf("got %s and %v, want %s", got, err, c.want)
		}
	}
}
