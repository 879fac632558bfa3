package loops

import (
	"math/big"
	"slices"

	"github.com/worlddb/worldd/kit/goods"
)

// The search is a linear program. It has a variable for how often each step is taken, and one for the net gain of each
// item and currency. No variable may be negative, and the profit is the sum of the currencies' gains. Doing nothing is
// a solution, and any solution can be scaled. So the greatest profit is either zero or unbounded, and the simplex
// method finds out which. It works in exact fractions, since many manifests break even somewhere.

// sum is a sum of variables, each multiplied by a factor other than zero. The first variables are those of the steps.
type sum map[int]*big.Rat

// add adds a multiple of a variable.
func (s sum) add(variable int, factor *big.Rat) {
	total := new(big.Rat).Set(factor)
	if old := s[variable]; old != nil {
		total.Add(total, old)
	}
	if total.Sign() == 0 {
		delete(s, variable)
		return
	}
	s[variable] = total
}

// replace puts an equal sum in the place of a variable. It returns the number of factors that it has changed.
func (s sum) replace(variable int, equal sum) int {
	factor := s[variable]
	if factor == nil {
		return 0
	}
	delete(s, variable)
	var product big.Rat
	for other, otherFactor := range equal {
		s.add(other, product.Mul(factor, otherFactor))
	}
	return len(equal)
}

// equation gives a dependent variable as a sum of the free ones.
type equation struct {
	variable int
	equals   sum
}

// program is the state of the simplex method. Its profit is also a sum of the free variables.
type program struct {
	equations []equation
	profit    sum
	// work counts the factors that have been changed.
	work int
}

// newProgram returns the program in which the steps' variables are the free ones.
func newProgram(steps []Step) *program {
	type good struct {
		name    string
		isMoney bool
	}
	p := &program{profit: sum{}}
	gains := map[good]sum{}
	addGains := func(step int, amounts goods.Amounts, isMoney bool, divisor int64) {
		for _, name := range amounts.Names() {
			g := good{name: name, isMoney: isMoney}
			if gains[g] == nil {
				gains[g] = sum{}
				p.equations = append(p.equations, equation{variable: len(steps) + len(p.equations), equals: gains[g]})
			}
			gain := big.NewRat(amounts[name], divisor)
			gains[g].add(step, gain)
			if isMoney {
				p.profit.add(step, gain)
			}
		}
	}
	for i, step := range steps {
		addGains(i, step.Takes, false, -1)
		addGains(i, step.Gives, false, max(step.Per, 1))
		addGains(i, step.Costs, true, -1)
		addGains(i, step.Pays, true, 1)
	}
	return p
}

// findLoop returns the steps of a loop that makes money, or nil if there is none. It gives up, and reports false, once
// it has changed maxWork factors.
func findLoop(steps []Step, maxWork int) (loop []Step, isFinished bool) {
	p := newProgram(steps)
	// Short equations keep the others short. In theory that choice can go round in circles, which always choosing the
	// lowest variable cannot (Bland's rule), so the search turns to that if it takes too many pivots.
	pivotsBeforeBland := 10 * len(steps)
	for pivots := 0; p.work < maxWork; pivots++ {
		free, found := p.profitableVariable()
		if !found {
			return nil, true
		}
		limits := p.limitsOn(free)
		switch {
		case len(limits) == 0:
			return p.stepsThatGrowWith(free, steps), true
		case pivots < pivotsBeforeBland:
			p.pivot(slices.MinFunc(limits, func(a, b *equation) int { return len(a.equals) - len(b.equals) }), free)
		default:
			p.pivot(slices.MinFunc(limits, func(a, b *equation) int { return a.variable - b.variable }), free)
		}
	}
	return nil, false
}

// profitableVariable returns the lowest free variable with which the profit grows.
func (p *program) profitableVariable() (lowest int, found bool) {
	for variable, factor := range p.profit {
		if factor.Sign() > 0 && (!found || variable < lowest) {
			lowest = variable
			found = true
		}
	}
	return lowest, found
}

// limitsOn returns the equations of the variables that would become negative if a free variable grew.
func (p *program) limitsOn(free int) (limits []*equation) {
	for i, e := range p.equations {
		if factor := e.equals[free]; factor != nil && factor.Sign() < 0 {
			limits = append(limits, &p.equations[i])
		}
	}
	return limits
}

// pivot solves an equation for one of its free variables, and replaces that variable everywhere else.
func (p *program) pivot(e *equation, free int) {
	inverse := new(big.Rat).Inv(e.equals[free])
	solved := sum{e.variable: inverse}
	for variable, factor := range e.equals {
		if variable != free {
			product := new(big.Rat).Mul(factor, inverse)
			solved[variable] = product.Neg(product)
		}
	}
	*e = equation{variable: free, equals: solved}
	for _, other := range p.equations {
		p.work += other.equals.replace(free, solved)
	}
	p.work += p.profit.replace(free, solved)
}

// stepsThatGrowWith returns the steps that are taken when one free variable grows, and the others stay at zero.
func (p *program) stepsThatGrowWith(free int, steps []Step) (loop []Step) {
	growing := []int{free}
	for _, e := range p.equations {
		if e.equals[free] != nil {
			growing = append(growing, e.variable)
		}
	}
	slices.Sort(growing)
	for _, variable := range growing {
		if variable < len(steps) {
			loop = append(loop, steps[variable])
		}
	}
	return loop
}
