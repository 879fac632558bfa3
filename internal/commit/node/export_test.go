package node

// Propose puts any entry into the log, as another release or a faulty leader might.
func (n *Node) Propose(entry []byte) { n.propose(entry) }

// SeesArchiveGap reports a gap that the last pass saw, even one for which the other nodes still have time.
func (n *Node) SeesArchiveGap() bool {
	n.archiver.mu.Lock()
	defer n.archiver.mu.Unlock()
	return len(n.archiver.gapsSeen) > 0
}
