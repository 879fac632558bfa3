package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
)

var must = nodetest.Must

// interceptor stands between the socket and a real server, and may pass a request on.
type interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

type rig struct {
	*client.Client
	t         *testing.T
	server    *httptest.Server
	intercept atomic.Pointer[interceptor]
}

func newRig(t *testing.T, config client.Config) *rig {
	r := &rig{t: t}
	node := nodetest.Config(simdisk.New())
	node.Starter.Tables = append(node.Starter.Tables, scores)
	handler := api.New(nodetest.Start(t, node).Node, "secret", slog.New(slog.DiscardHandler))
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) { server.ServeHTTP(w, req) })
	r.server = httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { (*r.intercept.Load())(w, req, handler) }),
	)
	t.Cleanup(r.server.Close)
	config.Servers = append(config.Servers, r.server.URL)
	config.Token = "secret\n"
	var err error
	r.Client, err = client.New(config)
	must(t, err)
	t.Cleanup(r.Close)
	r.do(client.CreateAccount{Account: "a"}, client.CreateAccount{Account: "b", System: true})
	return r
}

func (r *rig) set(m interceptor) { r.intercept.Store(&m) }

func (r *rig) do(ops ...client.Op) client.Receipt {
	r.t.Helper()
	receipt, err := r.Do(r.t.Context(), client.Tx{Ops: ops})
	must(r.t, err)
	return receipt
}

func (r *rig) wantGold(amount int64) {
	r.t.Helper()
	if a, err := r.Account(r.t.Context(), "a"); err != nil || a.Balances["gold"] != amount {
		r.t.Fatalf("a has %v, want %d gold: %v", a.Balances, amount, err)
	}
}

var grant = []client.Op{client.Mint{To: "a", Currency: "gold", Amount: 1}}

func TestEveryOpAndRead(t *testing.T) {
	r := newRig(t, client.Config{})
	ctx := t.Context()
	got := r.do(
		client.CreateContainer{
			Holder:   "a/bag",
			Capacity: new(int64(0)),
		},
		client.UpdateContainer{Holder: "a/bag", Capacity: new(int64(5))},
		client.CreateItem{To: "a/bag", Kind: "potion", Quantity: new(int64(25)), Attrs: map[string]int{"heal": 5}},
		client.MoveItem{From: "a/bag", To: "a", Item: client.ItemOf(2), Quantity: new(int64(3)), Slot: "belt"},
		client.MoveItem{From: "a/bag", To: "a", Kind: "potion", Onto: client.ItemOf(3)},
		client.UpdateItem{
			From:      "a",
			Item:      client.ItemOf(3),
			Attrs:     map[string]any{"heal": nil, "x": 1},
			IfVersion: new(int64(1)),
		},
		client.DestroyItem{From: "a/bag", Item: 2},
		client.Mint{To: "a", Currency: "gold", Amount: 10},
		client.Transfer{From: "a", To: "b", Currency: "gold", Amount: 3},
		client.Burn{From: "b", Currency: "gold", Amount: 9, UpTo: true},
		client.PutDoc{
			Account:   "a",
			Name:      "d",
			Value:     []int{1},
			IfVersion: new(int64),
		},
		client.PutDoc{Account: "a", Name: "e"},
		client.DeleteDoc{Account: "a", Name: "e"},
		client.ClaimName{Account: "a", Name: "Ann?"},
		client.Freeze{Account: "a"},
		client.Unfreeze{Account: "a"},
		client.Expect{Holder: "a", Currency: "gold", AtLeast: 7},
		client.ExpectRevision{Account: "a", Revision: 3},
		client.CreateContainer{Holder: "b/x"},
		client.DeleteContainer{Holder: "b/x"},
		client.DeleteAccount{Account: "b"},
	)
	if fmt.Sprint(
		got.Results[2].Items,
		got.Results[3].Item,
		got.Results[9].Amount,
		got.Results[10].Version,
		got.Results[0].Created,
	) != "[{1 20} {2 5}] 3 3 1 true" {
		t.Errorf("%+v", got.Results)
	}
	a, err := r.Account(ctx, "a")
	must(t, err)
	item, err := r.Item(ctx, 3)
	must(t, err)
	owner, err := r.AccountByName(ctx, "ANN?")
	must(t, err)
	status, err := r.Status(ctx)
	must(t, err)
	again, err := r.Lookup(ctx, got.Key)
	must(t, err)
	var ids []string
	for id, err := range r.Accounts(ctx, "") {
		must(t, err)
		ids = append(ids, id)
	}
	seen := fmt.Sprintln(
		a.Revision == got.Seq,
		a.Balances,
		*a.Containers["bag"].Capacity,
		a.Capacity,
		string(a.Docs["d"].Value),
		item.Holder,
		item.Quantity,
		item.Slot,
		string(item.Attrs),
		owner,
		status.Supply,
		again.Seq == got.Seq,
		len(again.Results),
		ids,
	)
	if seen != `true map[gold:7] 5 <nil> [1] a 4 belt {"x":1} a map[gold:7] true 21 [a]`+"\n" {
		t.Error(seen)
	}
}

func TestErrorsAreTypedAndFailAlone(t *testing.T) {
	r := newRig(t, client.Config{})
	var deep any
	for range 2000 {
		deep = []any{deep}
	}
	outcomes := r.DoBatch(t.Context(), []client.Tx{
		{Key: "..", Ops: append(grant, client.Burn{From: "a", Currency: "gold", Amount: 5})},
		{Key: "..", Ops: grant},
		{Ops: []client.Op{client.Mint{To: "a", Currency: "gold", Amount: -1}}},
		{Ops: []client.Op{client.Freeze{Account: "\xff"}, nil}},
		{Meta: deep, Ops: grant},
		{Meta: make(chan int), Ops: grant},
		{Meta: strings.Repeat("x", 20<<20), Ops: grant},
		{Ops: grant},
	})
	for i, want := range []error{
		client.ErrInsufficientFunds, client.ErrKeyConflict, client.ErrInvalidRequest, client.ErrInvalidRequest,
		client.ErrInvalidRequest, client.ErrInvalidRequest, client.ErrTooLarge, nil,
	} {
		if !errors.Is(outcomes[i].Err, want) {
			t.Errorf("transaction %d: %v, want %v", i, outcomes[i].Err, want)
		}
	}
	_, err := r.Lookup(t.Context(), "..")
	if e, is := errors.AsType[*client.Error](
		err,
	); !is ||
		fmt.Sprint(e.Status, e.Op, e.Have, e.Need, e.Seq, e.Key) != "422 1 1 5 4.." {
		t.Errorf("%#v", err)
	}
	if _, err := r.Account(t.Context(), "nobody"); !errors.Is(err, client.ErrNotFound) {
		t.Error(err)
	}
}

func TestConcurrentCallsShareRequests(t *testing.T) {
	r := newRig(t, client.Config{})
	var requests atomic.Int32
	var wg, begun sync.WaitGroup
	begun.Add(200)
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		begun.Wait()
		requests.Add(1)
		server.ServeHTTP(w, req)
	})
	for range 200 {
		wg.Go(func() {
			begun.Done()
			r.do(grant...)
		})
	}
	wg.Wait()
	if requests.Load() > 30 {
		t.Errorf("200 calls took %d requests", requests.Load())
	}
	r.wantGold(200)
}

func TestLostRepliesAndOverloadAreRetriedToOneEffect(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	r := newRig(t, client.Config{Servers: []string{gone.URL}})
	var requests atomic.Int32
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		switch requests.Add(1) % 4 {
		case 1:
			server.ServeHTTP(httptest.NewRecorder(), req)
			panic(http.ErrAbortHandler)
		case 2:
			http.Error(w, "slow down", http.StatusTooManyRequests)
		default:
			server.ServeHTTP(w, req)
		}
	})
	if receipt := r.do(grant...); !receipt.Replayed {
		t.Error("the first attempt's reply was not lost")
	}
	txs := make([]client.Tx, 4500)
	for i := range txs {
		txs[i].Ops = grant
	}
	var last uint64
	for _, out := range r.DoBatch(t.Context(), txs) {
		if out.Err != nil || out.Seq <= last {
			t.Fatalf("after seq %d: %+v", last, out)
		}
		last = out.Seq
	}
	r.wantGold(4501)
}

func TestSilentServerIsLeftBehind(t *testing.T) {
	var asked atomic.Int32
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		asked.Add(1)
		_, _ = io.Copy(io.Discard, req.Body)
		<-req.Context().Done()
	}))
	defer silent.Close()
	// With no retries, only a copy of the request can get through.
	r := newRig(t, client.Config{Servers: []string{silent.URL}, RetryFor: -1})
	for range 20 {
		r.do(grant...)
	}
	r.wantGold(20)
	if asked.Load() > 3 {
		t.Errorf("the silent server was asked %d times", asked.Load())
	}
	// A server that fails once, as in an election, is asked again while the other stays silent.
	var failed atomic.Bool
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if !failed.Swap(true) {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, req)
	})
	r.do(grant...)
	r.wantGold(21)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestAnImpatientCallerLeavesASilentServerToo(t *testing.T) {
	for name, call := range map[string]func(context.Context, *client.Client) error{
		"Do": func(ctx context.Context, c *client.Client) error {
			_, err := c.Do(ctx, client.Tx{Ops: grant})
			return err
		},
		"DoBatch": func(ctx context.Context, c *client.Client) error {
			return c.DoBatch(ctx, []client.Tx{{Ops: grant}})[0].Err
		},
		"Status": func(ctx context.Context, c *client.Client) error {
			_, err := c.Status(ctx)
			return err
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, err := client.New(
				client.Config{
					Servers: []string{"silent.invalid", "alive.invalid"},
					Token:   "token",
					HTTP:    roundTripper(answerUnlessSilent),
				},
			)
			must(t, err)
			defer c.Close()
			for range 10 {
				ctx, cancel := context.WithTimeout(
					t.Context(),
					300*time.Millisecond,
				) // less than a request waits before its copy goes
				err = call(ctx, c)
				cancel()
			}
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func answerUnlessSilent(req *http.Request) (*http.Response, error) {
	if req.URL.Host == "silent.invalid" {
		<-req.Context().Done()
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Body:       io.NopCloser(strings.NewReader(`{"replies":[{"status":200,"seq":1}]}`)),
	}, nil
}

func TestAMissedDeadlineDoesNotLoseTheLeaderForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last atomic.Value
		c, err := client.New(
			client.Config{
				Servers: []string{"a.invalid", "b.invalid", "leader.invalid"},
				Token:   "token",
				HTTP: roundTripper(func(req *http.Request) (*http.Response, error) {
					time.Sleep(100 * time.Millisecond)
					if req.Context().Err() != nil {
						return nil, req.Context().Err()
					}
					header := http.Header{}
					last.Store(req.URL.Host)
					if req.URL.Host != "leader.invalid" {
						header.Set("Worldd-Leader", "leader")
					}
					return &http.Response{
						StatusCode: http.StatusOK,
						Header:     header,
						Body:       io.NopCloser(strings.NewReader(`{"replies":[{"status":200,"seq":1}]}`)),
					}, nil
				}),
			},
		)
		must(t, err)
		defer c.Close()
		for _, step := range []struct {
			patience time.Duration
			calls    int
		}{{-1, 3}, {-1, 1}, {time.Millisecond, 110}} {
			ctx, cancel := context.WithTimeout(t.Context(), step.patience)
			_, _ = c.Status(ctx)
			cancel()
			for range step.calls {
				_, err := c.Do(t.Context(), client.Tx{Ops: grant})
				must(t, err)
			}
			if last.Load() != "leader.invalid" {
				t.Errorf("%+v: it is with %v", step, last.Load())
			}
		}
	})
}

func TestFollowLeavesAServerThatFreezes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []string
		c, err := client.New(
			client.Config{
				Servers: []string{"frozen.invalid", "quiet.invalid"},
				Token:   "token",
				HTTP: roundTripper(func(req *http.Request) (*http.Response, error) {
					asked = append(asked, req.URL.Host+" after "+req.URL.Query().Get("after"))
					body, w := io.Pipe()
					context.AfterFunc(req.Context(), func() { w.CloseWithError(req.Context().Err()) })
					go func() {
						if req.URL.Host == "frozen.invalid" {
							fmt.Fprintln(w, `{"seq":"1"}`)
							return
						}
						for i := 0; i < 60 && req.URL.Query().Get("heartbeat") == "true"; i++ {
							time.Sleep(time.Second)
							fmt.Fprintln(w)
						}
						fmt.Fprintln(w, `{"seq":"2"}`)
						fmt.Fprintln(w, `{"seq":"3"}`)
					}()
					return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
				}),
			},
		)
		must(t, err)
		defer c.Close()
		for event, err := range c.Follow(t.Context(), client.Cursor{}) {
			must(t, err)
			if event.Seq == 3 {
				break
			}
			time.Sleep(time.Minute) // which is not the server's silence
		}
		if got := strings.Join(asked, ", "); got != "frozen.invalid after , quiet.invalid after 1" {
			t.Error(got)
		}
	})
}

func TestDeadServerDoesNotCutOffASlowAnswer(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	r := newRig(t, client.Config{Servers: []string{gone.URL}, RetryFor: -1})
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		time.Sleep(600 * time.Millisecond) // long enough for a copy to go to the dead one
		server.ServeHTTP(w, req)
	})
	r.do(grant...)
}

func TestGivingUpSaysWhetherTheOutcomeIsUnknown(t *testing.T) {
	r := newRig(t, client.Config{RetryFor: 50 * time.Millisecond})
	ctx, cancel := context.WithCancel(t.Context())
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), req)
		cancel()
		panic(http.ErrAbortHandler)
	})
	_, err := r.Do(ctx, client.Tx{Ops: grant})
	if e, _ := errors.AsType[*client.Error](
		err,
	); !errors.Is(err, client.ErrOutcomeUnknown) || !errors.Is(err, context.Canceled) ||
		e.Key == "" {
		t.Errorf("a call that was cancelled after it was sent gave %#v", err)
	}
	r.server.Close()
	if _, err := r.Do(t.Context(), client.Tx{Ops: grant}); !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("a call that reached no server gave %v", err)
	}
}

func TestFollowReconnectsWithoutAGapOrARepeat(t *testing.T) {
	r := newRig(t, client.Config{})
	var seqs []uint64
	var cursor client.Cursor
	for event, err := range r.Follow(t.Context(), client.Cursor{}) {
		must(t, err)
		seqs = append(seqs, event.Seq)
		cursor = event.Cursor
		if len(seqs) == 4 {
			break
		}
		r.server.CloseClientConnections()
		r.do(grant...)
	}
	if fmt.Sprint(seqs) != "[3 4 5 6]" {
		t.Error(seqs)
	}
	r.do(grant...)
	var rest []client.Change
	for event, err := range r.Events(t.Context(), cursor) {
		must(t, err)
		rest = append(rest, event.Changes...)
	}
	var gone error
	for _, gone = range r.Events(t.Context(), client.Cursor{Timeline: "other"}) {
	}
	if len(rest) != 1 || rest[0].Amount != 1 || !errors.Is(gone, client.ErrCursorGone) {
		t.Error(rest, gone)
	}
}

func TestClientImportsNoServerCode(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.Name}}{{end}}", ".").Output()
	must(t, err)
	if fmt.Sprint(strings.Fields(string(out))) != "[codec jsonscan httpcall wide space client]" {
		t.Errorf("the client imports %s", out)
	}
}
