package auction_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

// These tests open a world that release 1 wrote, with both letters and listings. testdata/release1/write_test.go shows
// what is in it. Every account but eve's hibernates.

// replies has what release 1 showed to each account.
type replies struct {
	Letters  map[string][]mail.Letter
	Listings map[string][]auction.Listing
}

func openRelease1(t *testing.T) (*rig, replies) {
	t.Parallel()
	r := &rig{Rig: kittest.Rig{T: t}}
	dir := t.TempDir()
	archive, err := zip.OpenReader("testdata/release1/world.zip")
	r.Expect(err, nil)
	r.Expect(errors.Join(os.CopyFS(dir, archive), archive.Close()), nil)
	manifest, manifestErr := os.ReadFile("testdata/release1/world.toml")
	text, repliesErr := os.ReadFile(filepath.Join(dir, "replies.json"))
	var old replies
	r.Expect(errors.Join(manifestErr, repliesErr, json.Unmarshal(text, &old)), nil)
	r.World = worlddtest.Options{Dir: filepath.Join(dir, "data")}.New(t, r.declare(string(manifest)))
	r.Skip(time.Second)
	return r, old
}

// oldDocs counts an account's documents that are in the form of release 1.
func (r *rig) oldDocs(account string) (count int) {
	r.Do(func(tx *Tx) {
		count = 0
		names, _ := tx.DocNames(account, "", "", 1000)
		for _, name := range names {
			if strings.Contains(name, ".") && !strings.HasPrefix(name, "mail.text.") {
				count++
			}
		}
	})
	return count
}

func TestLettersReadTheSameAtEveryStepOfTheirMigration(t *testing.T) {
	r, old := openRelease1(t)
	before := r.Hash()
	for account, letters := range old.Letters {
		r.Expect(r.letters(account), letters)
	}
	r.Expect(r.Hash(), before)

	r.Join("ann")
	bob := r.Join("bob")
	steps := 0
	for ; r.oldDocs("bob") > 0 && steps < 20; steps++ {
		kittest.CallAs(r, "ann", r.mail.Send, mail.Draft{To: "bob"}, "mailbox_full") // three of her letters are there
		r.Skip(time.Millisecond)
		if steps == 2 {
			r.Crash()
		}
		r.Expect(r.letters("bob"), old.Letters["bob"])
	}
	r.Expect(steps, 7)
	rows, err := worlddtest.Rows(bob, r.mail.Unread, none{})
	r.Expect([]any{rows[0].Value.ID, err}, "[304 <nil>]")
	r.collect("bob", "prize, gift", "gold:140 ore:3")
	kittest.CallAs(r, "bob", r.mail.Delete, mail.Ref{ID: 1}, "")
	kittest.CallAs(r, "ann", r.mail.Send, mail.Draft{To: "bob"}, "")
	r.Expect(r.letters("bob")[0].ID, 305)
}

func TestListingsComeThroughWhole(t *testing.T) {
	r, old := openRelease1(t)
	_, err := worlddtest.AskAs(r.World, "ann", r.auction.Search, auction.Search{})
	r.Expect(worlddtest.Code(err), "not_ready")
	eve := r.Join("eve")
	r.Skip(time.Millisecond)
	r.Expect(r.oldDocs(auction.House), 165)
	r.Crash()
	r.Skip(time.Millisecond)
	r.Skip(time.Millisecond)
	r.Expect(r.oldDocs(auction.House), 0)
	r.Expect(watch(r, eve, r.auction.OfKind, auction.Filter{Kind: "ore"}), "[3 2]")
	for account, listings := range old.Listings {
		for i := range listings {
			listings[i].FeePercent = 5
		}
		r.Expect(r.browse(account, auction.Query{}), listings)
	}
	r.Expect(r.sell(eve, "ore", 1), 264)
}

func TestCommandsWorkBeforeTheMigration(t *testing.T) {
	r, _ := openRelease1(t)
	r.bid("eve", 2, 30, "")
	kittest.CallAs(r, "bob", r.auction.Cancel, auction.Ref{ID: 99}, "")
	r.Expect(len(r.browse("ann", auction.Query{})), 261)
	r.collect("eve", "Won: ore", "gold:59 ore:5")
	r.collect("dee", "Outbid: ore, for dee", "gold:107")
	r.collect("ann", "Sold: ore, from the crypt", "gold:81")
}

func TestTheTimersOfRelease1SettleWithNobodyThere(t *testing.T) {
	r, _ := openRelease1(t)
	r.Skip(time.Hour)
	r.Expect(r.letters("cy")[0].Subject, "Won: sword")
	for range 3 {
		r.Skip(time.Hour)
	}
	r.collect("eve", "Unsold: ore", "gold:89 ore:2") // release 1 had lost this timer
	r.Skip(31 * 24 * time.Hour)
	r.collect("cy", "Won: sword", "gold:60 sword:1")
	r.Do(func(tx *Tx) { r.Expect(string(tx.Items("cy")[0].Attrs), `{"plus":9}`) })

	r.Skip(time.Millisecond)
	r.collect("eve", "Returned: for dee, Returned: from the crypt", "gold:100 ore:2") // and the second of these
	total := 0
	for _, letter := range r.letters("ann") {
		r.Do(func(tx *Tx) { total += int(tx.Balance("ann/"+letter.Container, "gold")) })
	}
	r.Expect(total, 30+20+38+14)
}

func TestDeletionsBeforeTheMigrationSettle(t *testing.T) {
	r, _ := openRelease1(t)
	r.Apply(worldd.DeleteAccount{Account: "dee"})
	r.Apply(worldd.DeleteAccount{Account: "ann"})
	for range 4 {
		r.Skip(time.Millisecond)
	}
	r.collect("eve", "Returned: from the crypt, Returned: for dee", "gold:100")
	r.Expect(r.letters("cy")[1].From, "(deleted)")
	r.collect("cy", "Won: sword, ", "gold:80 sword:1")
	r.Expect(r.browse("eve", auction.Query{Kind: "ore"})[0].ID, 3)
	r.Do(func(tx *Tx) { r.Expect(tx.Exists(auction.House+"/listing.2"), false) })
}

// storedText returns all of an account's documents.
func (r *rig) storedText(account string) (all string) {
	r.Do(func(tx *Tx) {
		all = ""
		names, _ := tx.DocNames(account, "", "", 1000)
		for _, name := range names {
			var text json.RawMessage
			tx.Doc(account, name, &text)
			all += string(text)
		}
	})
	return all
}

func TestADeletedSendersOldLettersAreErasedWithoutTheirRecipients(t *testing.T) {
	for _, isDeletedFirst := range []bool{false, true} {
		t.Run(fmt.Sprint(isDeletedFirst), func(t *testing.T) {
			r, _ := openRelease1(t)
			if isDeletedFirst {
				r.Apply(worldd.DeleteAccount{Account: "ann"})
			}
			kittest.CallAs(r, "eve", r.mail.Migrate, mail.Mailboxes{Accounts: make([]string, 101)}, "too_many")
			kittest.CallAs(r, "eve", r.mail.Migrate, mail.Mailboxes{Accounts: []string{"ann", "bob", "cy", auction.House}}, "")
			for range 8 {
				r.Skip(time.Millisecond)
			}
			if !isDeletedFirst {
				r.Expect(strings.Contains(r.storedText("cy"), "for a sleeper"), true)
				r.Apply(worldd.DeleteAccount{Account: "ann"})
				r.Skip(time.Millisecond)
			}
			stored := r.storedText("bob") + r.storedText("cy")
			for _, word := range []string{"ANN", `"ann"`, "words", "gift", "for a sleeper", "lines"} {
				r.Expect([]any{word, strings.Contains(stored, word)}, []any{word, false})
			}
			r.collect("bob", "prize, ", "gold:140 ore:3")
		})
	}
}

func TestANewLetterMigratesTheMailboxThatItWakes(t *testing.T) {
	r, _ := openRelease1(t)
	r.Apply(worldd.DeleteAccount{Account: "ann"}) // cy wins her auction
	for range 4 {
		r.Skip(time.Millisecond)
	}
	r.Expect(strings.Contains(r.storedText("cy"), "for a sleeper"), false)
}

func TestUnwantedGoodsInOldLettersCanBeRefused(t *testing.T) {
	r, _ := openRelease1(t)
	r.Join("dee")
	r.Join("bob")
	kittest.CallAs(r, "dee", r.mail.Discard, mail.Ref{ID: 1}, "unclaimed")
	kittest.CallAs(r, "dee", r.mail.Return, mail.Ref{ID: 1}, "")
	r.collect("eve", "Returned: for dee", "gold:96")

	r.Apply(worldd.DeleteAccount{Account: "ann"})
	kittest.CallAs(r, "bob", r.mail.Return, mail.Ref{ID: 2}, "no_sender")
	kittest.CallAs(r, "bob", r.mail.Discard, mail.Ref{ID: 2}, "")
	kittest.CallAs(r, "bob", r.mail.Discard, mail.Ref{ID: 304}, "unclaimed") // the game's
	r.collect("bob", "prize", "gold:110")
}
