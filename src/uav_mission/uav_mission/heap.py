"""A priority queue of indices in an int64 array, whose first element is its size. When full, it takes no more."""

from __future__ import annotations

from uav_core.kernel import Array, kernel

_INDEX_BITS = 22  # the rest of an entry is its priority, in sixteenths


@kernel
def push(heap: Array, priority: float, item: int) -> None:
    entry = (int(priority * 16) << _INDEX_BITS) | item
    at = heap[0] + 1
    if at == len(heap):
        return
    heap[0] = at
    while at > 1 and heap[at >> 1] > entry:
        heap[at] = heap[at >> 1]
        at >>= 1
    heap[at] = entry


@kernel
def pop(heap: Array) -> int:
    top, entry = heap[1], heap[heap[0]]
    size = heap[0] - 1
    heap[0] = size
    at = 1
    while 2 * at <= size:
        child = 2 * at + (2 * at < size and heap[2 * at + 1] < heap[2 * at])
        if heap[child] >= entry:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = entry
    return top & ((1 << _INDEX_BITS) - 1)
