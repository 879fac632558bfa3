package views

import (
	"slices"

	"github.com/worlddb/worldd/world"
)

// readerIndex finds the halves that have read a row.
type readerIndex struct {
	all map[*half]struct{}
	// byKey and byPrefix have the halves that depend on each key, and on each prefix.
	byKey, byPrefix map[string]*readerSet
	// round counts the logs of writes.
	round uint64
	// tables is indexed by the first byte of a key.
	tables [256]tableReaders
}

// readerSet has the halves that depend on one key or prefix.
type readerSet struct {
	halves map[*half]struct{}
	// round is the last in which they were found, so that a row that is written many times costs them one visit.
	round uint64
}

// tableReaders says what is worth looking up when a row of one table is written.
type tableReaders struct {
	keys     int
	prefixes []prefixCount
}

// prefixCount counts the prefixes of one length.
type prefixCount struct{ length, prefixes int }

// set replaces what a half depends on. A half that has ended leaves the index.
func (x *readerIndex) set(reader *half, reads []world.Dependency) {
	if x.all == nil {
		x.all = map[*half]struct{}{}
		x.byKey = map[string]*readerSet{}
		x.byPrefix = map[string]*readerSet{}
	}
	if reader.hasEnded {
		delete(x.all, reader)
	} else {
		x.all[reader] = struct{}{}
	}
	if slices.Equal(reader.reads, reads) {
		return
	}
	kept := make(map[world.Dependency]bool, len(reads))
	for _, read := range reads {
		kept[read] = true
		x.add(reader, read)
	}
	for _, read := range reader.reads {
		if !kept[read] {
			x.remove(reader, read)
		}
	}
	reader.reads = slices.Clone(reads)
}

func (x *readerIndex) mapOf(read world.Dependency) map[string]*readerSet {
	if read.IsPrefix {
		return x.byPrefix
	}
	return x.byKey
}

func (x *readerIndex) add(reader *half, read world.Dependency) {
	index := x.mapOf(read)
	readers := index[read.Key]
	if readers == nil {
		readers = &readerSet{halves: map[*half]struct{}{}}
		index[read.Key] = readers
		x.count(read, 1)
	}
	readers.halves[reader] = struct{}{}
}

func (x *readerIndex) remove(reader *half, read world.Dependency) {
	index := x.mapOf(read)
	readers := index[read.Key]
	if readers == nil {
		return // the half has read it twice
	}
	delete(readers.halves, reader)
	if len(readers.halves) == 0 {
		delete(index, read.Key)
		x.count(read, -1)
	}
}

// count records that a key or a prefix has got its first reader, or with a change of -1 has lost its last.
func (x *readerIndex) count(read world.Dependency, change int) {
	table := &x.tables[read.Key[0]]
	if !read.IsPrefix {
		table.keys += change
		return
	}
	i := slices.IndexFunc(table.prefixes, func(c prefixCount) bool { return c.length == len(read.Key) })
	if i < 0 {
		i = len(table.prefixes)
		table.prefixes = append(table.prefixes, prefixCount{length: len(read.Key)})
	}
	table.prefixes[i].prefixes += change
	if table.prefixes[i].prefixes == 0 {
		table.prefixes = slices.Delete(table.prefixes, i, i+1)
	}
}

// eachAffected calls fn, at least once, for each half that depends on one of the rows in a log.
func (x *readerIndex) eachAffected(log *world.WriteLog, fn func(*half)) {
	if log.Everything {
		for reader := range x.all {
			fn(reader)
		}
		return
	}
	x.round++
	visit := func(readers *readerSet) {
		if readers == nil || readers.round == x.round {
			return
		}
		readers.round = x.round
		for reader := range readers.halves {
			fn(reader)
		}
	}
	log.EachKey(func(key []byte) {
		table := &x.tables[key[0]]
		if table.keys > 0 {
			visit(x.byKey[string(key)])
		}
		for _, c := range table.prefixes {
			if c.length <= len(key) {
				visit(x.byPrefix[string(key[:c.length])])
			}
		}
	})
}
