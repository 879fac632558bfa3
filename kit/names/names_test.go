package names_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/names"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

// lookAlikes has names, each followed by some that could pass for it.
var lookAlikes = [][]string{
	{"Paco", "Расо", "PAC0", "ꓑꓮꓚꓳ", "ᴘᴀᴄᴏ"},
	{"Вера", "Bepa"},
	{"ΝΙΚΗ", "NIKH"},
	{"William", "WiIIiam", "Wi11iam", "VVilliarn"},
	{"Marnie", "Mamie", "rnarnie"},
	{"Player100", "PlayerlOO", "P1ayer100"},
	{"Bot1011001101", "Bot10110O1101"},
	{"Zoë", "Z0ë"},
	{"カロ", "力口"},
}

func (r *rig) expectLookAlikesRefused() {
	r.T.Helper()
	mimic := r.Join("mimic")
	for _, group := range lookAlikes {
		for _, name := range group {
			r.choose(mimic, name, "name_taken")
		}
	}
	r.choose(mimic, "Pablo", "")
}

func TestLookAlikesOfChosenNamesAreRefused(t *testing.T) {
	r := newRig(t, "")
	for i, group := range lookAlikes {
		r.choose(r.Join(fmt.Sprint("p", i)), group[0], "")
	}
	r.expectLookAlikesRefused()
	r.choose(r.Join("p0"), "PAC0", "")
}

func TestLookAlikesOfUnrecordedNamesAreRefused(t *testing.T) {
	r := newRig(t, "")
	for i, group := range lookAlikes {
		r.claim(fmt.Sprint("p", i), group[0])
		r.Hibernate(fmt.Sprint("p", i))
	}
	r.expectLookAlikesRefused()
}

func TestAServiceOrALoginRecordsAnyName(t *testing.T) {
	r := newRig(t, "")
	a := r.Join("a")
	r.claim("gm", "Game Master")
	kittest.CallAs(r, "gm", r.Record, none{}, "")
	r.choose(a, "GameMaster", "name_taken")
	r.claim("lisu", "ꓑꓮꓚꓳ")
	r.Join("lisu")
	r.choose(a, "Paco", "name_taken")
	r.Expect(r.CountStored("renames"), "[0]")

	kittest.Call(r, a, r.Assign, names.Choice{Name: "Paco"}, "unknown_command")
	kittest.CallAs(r, "gm", r.Assign, names.Choice{Name: "Paco"}, "")
	kittest.CallAs(r, "a", r.Assign, names.Choice{Name: "paco"}, "already_exists")
	r.choose(a, "GameMaster", "name_taken")
}

func TestEachChangeOfNameIsADeed(t *testing.T) {
	r := newRig(t, "")
	a := r.Join("a")
	r.choose(a, "Paco", "")
	r.choose(a, "Paco", "")
	r.choose(a, "PACO", "")
	kittest.CallAs(r, "a", r.Assign, names.Choice{Name: "Given"}, "")
	a.Leave()
	r.claim("a", "Claimed")
	r.Join("a")
	r.Expect(r.Stored("renames"),
		`[0rename  {"name":"Paco"} 1rename  {"name":"PACO"} 2rename  {"name":"Given"} 3rename  {"name":"Claimed"}]`)
}

func TestAFreedNameRests(t *testing.T) {
	r := newRig(t, "rest_days = 2")
	a := r.Join("a")
	b := r.Join("b")
	r.choose(a, "Paco", "")
	r.choose(a, "Other", "")
	r.choose(b, "Paco", "name_taken")
	r.choose(b, "Расо", "name_taken")
	r.choose(a, "Paco", "")
	r.Skip(social.Day)
	r.choose(a, "Third", "")
	r.Crash()
	r.Skip(social.Day)
	r.choose(b, "Paco", "name_taken")
	r.Skip(social.Day)
	r.Expect(r.CountStored("names.resting"), "[0]")
	r.choose(b, "Paco", "")
}

func TestWithNoRestANameIsFreeAtOnce(t *testing.T) {
	r := newRig(t, "rest_days = 0")
	a := r.Join("a")
	b := r.Join("b")
	r.choose(a, "Paco", "")
	r.choose(a, "Other", "")
	r.choose(b, "Paco", "")
	r.Apply(worldd.DeleteAccount{Account: "a"})
	r.choose(b, "Other", "")
}

func TestTheNamesOfADeletedAccountRestWithoutTheirText(t *testing.T) {
	r := newRig(t, "")
	a := r.Join("erased")
	r.choose(a, "Paco", "")
	r.choose(a, "Pedro", "")
	r.claim("unrecorded", "Pancho")
	r.Hibernate("unrecorded")
	r.Apply(worldd.DeleteAccount{Account: "erased"})
	r.Apply(worldd.DeleteAccount{Account: "unrecorded"})
	r.Expect(r.CountStored("names.in_use", "names.resting"), "[0 4]")
	stored := strings.ToLower(fmt.Sprint(r.Stored("names.resting")))
	for _, text := range []string{"paco", "pedro", "pancho", "erased", "unrecorded"} {
		r.Expect(strings.Contains(stored, text), false)
	}

	b := r.Join("b")
	for _, name := range []string{"Paco", "Pedr0", "Pancho"} {
		r.choose(b, name, "name_taken")
	}
	r.Skip(30 * social.Day)
	r.choose(b, "Pedro", "")
}

func TestRenamingIsSlowedAndReservesFewNames(t *testing.T) {
	r := newRig(t, "")
	a := r.Join("a")
	b := r.Join("b")
	r.choose(a, "Famous", "")
	r.Skip(time.Hour)
	for i := range 10 {
		r.choose(a, fmt.Sprint("Brief", i), "")
	}
	r.choose(a, "Eleventh", "too_fast")
	r.Expect(r.CountStored("names.resting"), "[5]")
	r.choose(b, "Famous", "name_taken")
}

func TestOnlyAServiceCanGiveAReservedName(t *testing.T) {
	r := newRig(t, "")
	p := r.Join("p")
	for _, name := range []string{"Admin", "gm", "M0derator", "Systern", "ADMlN", "Ádmin", "GM2", "Officia107", "МОԁ"} {
		r.choose(p, name, "name_taken")
	}
	r.choose(p, "Modesty", "")
	kittest.CallAs(r, "p", r.Assign, names.Choice{Name: "Admin"}, "")
	r.choose(p, "Admin", "")
}

func TestTheSettingReplacesTheReservedNames(t *testing.T) {
	r := newRig(t, `reserved = ["Lord British"]`)
	p := r.Join("p")
	r.choose(p, "LordBritish", "name_taken")
	r.choose(p, "Admin", "")
	for _, bad := range [][]string{{"?"}, {strings.Repeat("a", 129)}, slices.Repeat([]string{"a"}, 257)} {
		r.Expect(names.Settings{Reserved: bad}.Check() != nil, true)
	}
}
