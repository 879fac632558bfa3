package node

// Propose puts any entry into the log, as another release or a faulty leader might.
func (n *Node) Propose(entry []byte) { n.propose(entry) }
