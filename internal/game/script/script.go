// Package script runs a game's rules in TypeScript, beside those in Go. rules.d.ts declares what a script can use.
//
// A script runs on a machine: a JavaScript runtime that has run the script's top level. The first machine adds the
// script's declarations to a sim.Rules, and those are then like any that Go has made. Each call of a handler borrows a
// machine, so queries run on all cores, and a handler can call another.
//
// # Invariants
//
//   - All machines of a script are alike. The top level cannot read the time or chance, so each machine is given the
//     same functions in the same order, and a function is known by its number. What the top level has made is frozen,
//     with what its closures and private fields hold.
//   - A refusal ends a handler as it does in Go, by a panic that JavaScript cannot catch.
//   - A handler that passes its budget fails alone. The guards are against accidents, and not against an attacker.
//   - No whole number is rounded on its way in or out.
package script

import (
	_ "embed"
	"sync"

	"github.com/worlddb/worldd/internal/game/script/typescript"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Types declares the module "worldd/rules" for editors and type checkers.
//
//go:embed rules.d.ts
var Types string

// Host gives scripts the values of the public Go API, which imports this package.
type Host struct {
	// Tx returns a handler's *worldd.Tx. Its methods become those of a script's tx.
	Tx func(*sim.Invocation) any
	// Manifest returns a worldd.Manifest.
	Manifest func(*sim.Manifest) any
}

// Load is a sim.ScriptLoader.
func (h Host) Load(rules *sim.Rules, script *world.Script) error {
	code, err := typescript.Prepare(script)
	if err != nil {
		return err
	}
	p := &program{host: h, code: code}
	m, err := p.start(rules)
	if err == nil {
		p.release(m)
	}
	return err
}

// program is a script that has been loaded. It is safe for concurrent use.
type program struct {
	host Host
	code *typescript.Program

	mu   sync.Mutex
	idle []*machine
}

// start returns a new machine that has run the script's top level. If rules is not nil, the script declares on them.
func (p *program) start(rules *sim.Rules) (*machine, error) {
	m := newMachine(p)
	m.declaring = rules
	err := m.runWithinBudget(nil, loadBudget, func() {
		m.require(p.code.Main)
		m.checkImports()
		m.freezeAll()
	})
	m.declaring = nil
	m.isLoaded = true
	return m, err
}

// acquire returns a machine that nobody else is using.
func (p *program) acquire() (*machine, error) {
	p.mu.Lock()
	if len(p.idle) == 0 {
		p.mu.Unlock()
		return p.start(nil)
	}
	defer p.mu.Unlock()
	m := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return m, nil
}

func (p *program) release(m *machine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, m)
}

// run calls body on one of the program's machines, within a handler's budget. Without a handler, inv is nil.
func (p *program) run(inv *sim.Invocation, body func(*machine)) error {
	m, err := p.acquire()
	if err != nil {
		return err
	}
	if inv == nil || !inv.InDevelopment() {
		defer p.release(m)
	}
	return m.runWithinBudget(inv, handlerBudget, func() { body(m) })
}
