package kit_test

import (
	"testing"

	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
)

func TestASilencedPlayerCannotWriteLettersEither(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.join("b")
	_, err := worlddtest.CallAs(r.World, "a", r.chat.Silence, chat.Sentence{Seconds: 60})
	r.expect(err, nil)
	call(r, a, r.mail.Send, mail.Draft{To: "B", Subject: "Cheap gold"}, "silenced")
}
