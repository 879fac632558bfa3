package kit_test

var _ = joinCrowd(func(r *rig) crowdPart {
	return crowdPart{name: "portal", act: func(c *crowd, p *Player) { try(c, p, r.portal.Use, none{}) }}
})
