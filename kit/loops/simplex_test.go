package loops

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/worlddb/worldd/kit/goods"
)

// fairEconomy gives each kind a true value, and returns steps of which none gains by those values. Each kind can be
// bought or made at its true value, which is also returned.
func fairEconomy(rng *rand.Rand, kinds int) (steps []Step, values []int64) {
	for i := range kinds {
		one := goods.Amounts{fmt.Sprint(i): 1}
		value := 1 + rng.Int64N(50)
		source := Step{Costs: goods.Amounts{"gold": value}, Takes: goods.Amounts{}, Gives: one}
		if i > kinds/3 {
			for range 3 {
				part := rng.IntN(i)
				quantity := 1 + rng.Int64N(3)
				source.Takes[fmt.Sprint(part)] += quantity
				value += quantity * values[part]
			}
			steps = append(steps, Step{Takes: one, Gives: source.Takes})
		}
		values = append(values, value)
		steps = append(steps, source, Step{Takes: one, Pays: goods.Amounts{"gold": 1 + rng.Int64N(value)}})
	}
	rng.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return steps, values
}

func TestOneWrongPriceIsFoundAmongMany(t *testing.T) {
	for seed, kinds := range append(slices.Repeat([]int{12}, 50), 120) {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		steps, values := fairEconomy(rng, kinds)
		if loop, isFinished := findLoop(steps, maxWork); loop != nil || !isFinished {
			t.Fatalf("seed %d: a fair economy has the loop %v", seed, loop)
		}
		kind := rng.IntN(kinds)
		wrong := Step{Text: "wrong", Takes: goods.Amounts{fmt.Sprint(kind): 1}}
		wrong.Pays = goods.Amounts{"gold": values[kind] + 1}
		loop, _ := findLoop(append(steps, wrong), maxWork)
		if len(loop) < 2 || loop[len(loop)-1].Text != "wrong" {
			t.Fatalf("seed %d: the loop is %v", seed, loop)
		}
	}
}

func TestTheSearchIsBounded(t *testing.T) {
	steps, _ := fairEconomy(rand.New(rand.NewPCG(1, 0)), 100)
	if _, isFinished := findLoop(steps, 1000); isFinished {
		t.Error("it went on past its limit")
	}
}
