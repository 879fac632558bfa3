package node

// The disk is nearly full when it has less free than both of these.
const (
	lowDiskBytes = 10 << 30
	lowDiskShare = 10 // one part in this many
)

// pruneJournal keeps every entry from needed on, and what the sink and the archive have yet to read, unless the disk is nearly full.
func (n *Node) pruneJournal(needed uint64) error {
	j := n.dir.Journal
	defer func() { n.oldest.Store(n.History().Oldest().Seq) }()
	forSink, forArchive := needed, needed
	var sinkSeq uint64
	if n.archiver != nil {
		forArchive = n.archiver.next.Load()
	}
	if n.Sink != nil {
		var needs bool
		if sinkSeq, needs = n.Sink.Needs(); needs {
			// If that is gone already, the sink fills its history in from the oldest that is left.
			at, _ := n.History().Before(sinkSeq)
			forSink = at.Index
		}
	}
	held := min(needed, forSink, forArchive)
	if err := j.Prune(held, n.config.History); err != nil || held == needed {
		return err
	}
	free, total, err := n.dir.FS.Space(n.dir.Dir)
	if err != nil || free >= min(lowDiskBytes, total/lowDiskShare) {
		return err
	}
	before, _ := j.Bounds()
	err = j.Prune(needed, n.config.History)
	if first, _ := j.Bounds(); first > max(before, forSink+1) {
		n.Metrics.SinkOverruns.Inc()
		n.log.Error("the disk is nearly full, so history that the sink has not read was pruned; SQL will lack it", "sink_seq", sinkSeq, "free_bytes", free)
	}
	return err
}
