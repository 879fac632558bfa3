package world

import "container/heap"

// eachStackByID calls fn for a container's stacks in the order of their ids, from firstID on, until fn returns false.
// The table has them by kind and then by id, so this merges the kinds. It needs memory only for one stack of each kind.
func (w *World) eachStackByID(container, firstID int64, fn func(stack) bool) {
	var heads stackHeap
	for kind := 0; ; {
		s, found := w.stackFrom(container, kind, firstID)
		if !found {
			break
		}
		kind = s.kind
		if s.id >= firstID { // otherwise the search has run into a later kind, and is repeated there
			heads = append(heads, s)
			kind++
		}
	}
	heap.Init(&heads)
	for len(heads) > 0 && fn(heads[0]) {
		next, found := w.stackFrom(container, heads[0].kind, heads[0].id+1)
		if found && next.kind == heads[0].kind {
			heads[0] = next
			heap.Fix(&heads, 0)
		} else {
			heap.Pop(&heads)
		}
	}
}

// stackFrom returns a container's first stack that is not before a kind and an id, in the table's order.
func (w *World) stackFrom(container int64, kind int, id int64) (s stack, found bool) {
	var buf keyBuffer
	from := numberKey(kindKey(buf[:0], container, kind), id)
	w.tables[stackTable].Ascend(from, func(key, value []byte) bool {
		found = readNumberKey(key) == container
		s = decodeStack(key, value)
		return false
	})
	return s, found
}

// stackHeap is a heap of stacks, with the lowest id on top.
type stackHeap []stack

// Len implements heap.Interface.
func (h stackHeap) Len() int { return len(h) }

// Less implements heap.Interface.
func (h stackHeap) Less(i, j int) bool { return h[i].id < h[j].id }

// Swap implements heap.Interface.
func (h stackHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

// Push implements heap.Interface.
func (h *stackHeap) Push(s any) { *h = append(*h, s.(stack)) }

// Pop implements heap.Interface.
func (h *stackHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil // no caller needs the stack
}
