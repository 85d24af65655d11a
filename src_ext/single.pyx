"""Tag one short sequence in a single call, where setting up a batch would cost more than the work.

It computes in float64 and breaks ties as `mcx.crf.viterbi` does, towards the first label.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc, free

from mcx._ext.attributes cimport Entry, ItemReader, count_entries
from mcx._ext.tables cimport StringTable, find_keyed, prefetch_key, string_key


cdef class SingleTagger:
    """Holds a checked model: see `mcx.crf.weights.Weights`. Threads may share it."""

    cdef StringTable table
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] labels
    cdef const double[::1] values
    cdef const double[:, ::1] transitions
    cdef tuple classes
    cdef double limit

    def __init__(self, StringTable table not None, weights, classes, double limit):
        self.table, self.classes, self.limit = table, tuple(classes), limit
        self.offsets, self.labels, self.values = weights.offsets, weights.labels, weights.values
        self.transitions = weights.transitions

    def tag(self, items):
        """Return the best labels of a sequence's tokens, or of those that a reader holds."""
        cdef ItemReader reader
        if isinstance(items, ItemReader):
            reader = items
        else:
            reader = ItemReader.__new__(ItemReader)
            reader.limit = self.limit
            reader.read(items)
        cdef int64_t token, length = reader.n_tokens, n_labels = len(self.classes)
        cdef double* scores = <double*>calloc((length + 1) * n_labels, sizeof(double))
        cdef int64_t label = -1
        if scores == NULL:
            raise MemoryError(f"no memory left for a sequence of {length:,} tokens")
        try:
            add_scores(self, reader, scores, n_labels)
            add_best_ways(&self.transitions[0, 0], scores, length, n_labels)
            path = [None] * length
            for token in range(length - 1, -1, -1):
                label = best_label(&self.transitions[0, 0], scores + token * n_labels, n_labels, label)
                path[token] = self.classes[label]
            return path
        finally:
            free(scores)


cdef void add_scores(SingleTagger model, ItemReader reader, double* scores, int64_t n_labels) noexcept:
    cdef Entry* entries = <Entry*>reader.entries.content
    cdef const uint8_t* text = reader.text.content
    cdef int64_t token, at, feature, found
    for at in range(count_entries(reader)):  # apart, so that the cache misses overlap
        entries[at].key = string_key(text + entries[at].start, entries[at].length)
        prefetch_key(&model.table.strings.index, entries[at].key)
    at = 0
    for token in range(reader.n_tokens):
        while at < (<int64_t*>reader.ends.content)[token]:
            found = find_keyed(&model.table.strings, text + entries[at].start, entries[at].length, entries[at].key)
            if found >= 0:
                for feature in range(model.offsets[found], model.offsets[found + 1]):
                    scores[token * n_labels + model.labels[feature]] += model.values[feature] * entries[at].value
            at += 1


cdef void add_best_ways(const double* transitions, double* scores, int64_t length, int64_t n_labels) noexcept:
    """scores[t, j] += max_i (scores[t - 1, i] + transitions[i, j]). The row after the last is scratch."""
    cdef double* best = scores + length * n_labels
    cdef double before, way
    cdef int64_t token, i, j
    for token in range(1, length):
        before = scores[(token - 1) * n_labels]
        for j in range(n_labels):
            best[j] = before + transitions[j]
        for i in range(1, n_labels):
            before = scores[(token - 1) * n_labels + i]
            for j in range(n_labels):
                way = before + transitions[i * n_labels + j]
                best[j] = way if way > best[j] else best[j]
        for j in range(n_labels):
            scores[token * n_labels + j] += best[j]


cdef int64_t best_label(const double* transitions, const double* row, int64_t n_labels, int64_t following) noexcept:
    """The label that leads best to `following`, which is -1 after the last token."""
    cdef int64_t i, label = 0
    cdef double way, top = 0
    for i in range(n_labels):
        way = row[i] + (transitions[i * n_labels + following] if following >= 0 else 0)
        if i == 0 or way > top:
            label, top = i, way
    return label
