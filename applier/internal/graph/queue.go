package graph

import "container/heap"

type queued struct {
	place
	id ID
}

func (p place) before(other place) bool {
	if p.position != other.position {
		return p.position < other.position
	}
	return p.rank < other.rank
}

// queue gives the earliest place first. Most entries come in order, and so need no heap.
type queue struct {
	inOrder []queued
	others  queuedHeap
}

func (q *queue) empty() bool { return len(q.inOrder)+len(q.others) == 0 }

func (q *queue) push(entry queued) {
	if len(q.inOrder) == 0 || !entry.before(q.inOrder[len(q.inOrder)-1].place) {
		q.inOrder = append(q.inOrder, entry)
		return
	}
	// Unlike heap.Push, this does not allocate an interface value.
	q.others = append(q.others, entry)
	heap.Fix(&q.others, len(q.others)-1)
}

func (q *queue) pop() (first queued) {
	fromHeap := len(q.others) > 0 && (len(q.inOrder) == 0 || q.others[0].before(q.inOrder[0].place))
	if fromHeap {
		first = q.others[0]
		heap.Pop(&q.others)
	} else {
		first, q.inOrder = q.inOrder[0], q.inOrder[1:]
	}
	return first
}

type queuedHeap []queued

func (h *queuedHeap) Len() int           { return len(*h) }
func (h *queuedHeap) Less(i, j int) bool { return (*h)[i].before((*h)[j].place) }
func (h *queuedHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *queuedHeap) Push(entry any)     { *h = append(*h, entry.(queued)) }

func (h *queuedHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
