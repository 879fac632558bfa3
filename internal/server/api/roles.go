package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/worlddb/worldd/world"
)

// These are the roles of named tokens. The admin token has the role admin.
const (
	roleAdmin    = "admin"
	roleService  = "service"
	roleSupport  = "support"
	roleReadOnly = "read-only"
)

var roles = []string{roleAdmin, roleService, roleSupport, roleReadOnly}

// grantedRoles lists, for some routes, the roles beside admin that may use them. On a route that is not listed, every
// role may GET and only an admin may POST.
var grantedRoles = map[string][]string{
	"POST /v1/tx":           {roleService, roleSupport},
	"POST /v1/batch":        {roleService, roleSupport},
	"POST /v1/query":        {roleService, roleSupport, roleReadOnly},
	"POST /v1/query/{name}": {roleService, roleSupport, roleReadOnly},
	"POST /v1/tickets":      {roleService},
	"POST /v1/broadcast":    {roleService, roleSupport},
	"POST /v1/revert":       {roleSupport},
	"GET /v1/tokens":        {},
	"GET /v1/backup":        {},
	"GET " + profilePath:    {},
}

// supportOps are the ops that the support role may run. They can stop a player, but move nothing, and write no
// document or row: a row can stand for something of value, such as a listing. Nor do they release a hold, which
// would take back a bid or a payment that someone else counts on.
var supportOps = []string{"freeze", "unfreeze", "leave", "expect"}

// supportKeyPrefix must begin each key of the support role, so that this role cannot use up a key that a service or a
// login will need.
const supportKeyPrefix = "support:"

func roleOf(r *http.Request) string {
	if token := namedToken(r); token != nil {
		return token.Role
	}
	return roleAdmin
}

// roleMayNot returns the error for a caller with a named token whose role does not allow an action.
func roleMayNot(r *http.Request, action string) error {
	token := namedToken(r)
	return forbidden(fmt.Sprintf("the token %s has the role %s, which may not %s", token.Name, token.Role, action))
}

// authorize returns an error if the caller's role may not use a route.
func authorize(r *http.Request, rt route) error {
	role := roleOf(r)
	if role == roleAdmin {
		return nil
	}
	granted, isListed := grantedRoles[rt.method+" "+rt.path]
	isOpenToAll := !isListed && rt.method == "GET"
	if isOpenToAll || slices.Contains(granted, role) {
		return nil
	}
	return roleMayNot(r, rt.method+" "+rt.path)
}

// restrictToRole sets req.Err if the caller, who is not an admin, may not make that transaction.
func restrictToRole(r *http.Request, req *world.Request) {
	if req.Exact {
		// An exact request can set timers and answers, and take from frozen accounts.
		req.Err = roleMayNot(r, "submit a line of a restore's list")
		req.ErrOp = noOp
	} else if roleOf(r) == roleSupport {
		restrictToSupport(r, req)
	}
}

// restrictToSupport sets req.Err if the support role may not make that transaction.
func restrictToSupport(r *http.Request, req *world.Request) {
	opIndex, opName := req.OpOutside(supportOps)
	switch {
	case opIndex >= 0:
		req.Err = roleMayNot(r, "run the op "+opName)
		req.ErrOp = opIndex
	case req.Once != "":
		req.Err = roleMayNot(r, "use up a once")
		req.ErrOp = noOp
	case !strings.HasPrefix(req.Key, supportKeyPrefix):
		req.Err = roleMayNot(r, fmt.Sprintf("use a key that does not begin with %q", supportKeyPrefix))
		req.ErrOp = noOp
	}
}
