"""Sum, over documents, the products of different terms' weights: A[i, j] = Σ_d W[d, i] · W[d, j]."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from mcx._ext.ordered_set cimport OrderedSet, drain, drain_range, empty_set, insert, mark, set_words
from mcx._ext.tables cimport prefetch

import numpy as np

ctypedef fused Real:
    float
    double

ctypedef fused Index:
    int32_t
    int64_t

cdef enum:
    ABREAST = 4
    AHEAD = 4  # occurrences whose documents are fetched before they are needed
    SCANNED_PRODUCTS = 1  # with so many products for each column, a row's sums are scanned
    MARKED_COLUMNS = 256  # and with one for so many columns, its bitmap


cdef struct Occurrence:  # one term in one document
    int64_t cell
    int32_t before  # cells of the document before and after this one
    int32_t after


OCCURRENCE = np.dtype([("cell", np.int64), ("before", np.int32), ("after", np.int32)])


cdef class Pairs:
    """A canonical CSR matrix of documents by terms, with the list of each term's occurrences."""

    cdef const int32_t[::1] terms
    cdef const double[::1] weights
    cdef Occurrence[::1] occurrences
    cdef int64_t[::1] term_bounds
    cdef int64_t width
    cdef bint upper
    cdef int64_t[::1] row_products  # per term: how many products its row takes

    def __init__(
        self, const int64_t[::1] indptr, const int32_t[::1] terms, const double[::1] weights, int64_t width,
        bint upper,
    ):
        self.terms, self.weights, self.width, self.upper = terms, weights, width, upper
        self.occurrences = np.empty(terms.shape[0], dtype=OCCURRENCE)
        self.term_bounds = np.zeros(width + 2, dtype=np.int64)
        self.row_products = np.zeros(width, dtype=np.int64)
        cdef int64_t* bounds = &self.term_bounds[0]
        cdef int64_t document, cell, term
        cdef Occurrence found
        with nogil:
            for cell in range(terms.shape[0]):
                bounds[terms[cell] + 2] += 1
            for term in range(width):
                bounds[term + 2] += bounds[term + 1]
            for document in range(indptr.shape[0] - 1):
                for cell in range(indptr[document], indptr[document + 1]):
                    found.cell, found.after = cell, indptr[document + 1] - cell - 1
                    found.before = 0 if upper else cell - indptr[document]
                    self.occurrences[bounds[terms[cell] + 1]] = found
                    bounds[terms[cell] + 1] += 1
                    self.row_products[terms[cell]] += found.before + found.after

    @property
    def products(self):
        return np.asarray(self.row_products)

    cdef int64_t row(self, int64_t term, double* sums, const OrderedSet* touched, int32_t* columns) noexcept nogil:
        """Add the term's products to `sums`, and list the columns that may be non-zero, in order.

        The fewer its products, the more it pays to note where they fall.
        """
        cdef const int32_t* terms = &self.terms[0]
        cdef const double* weights = &self.weights[0]
        cdef int64_t at, cell, stop, count = 0, first = term + 1 if self.upper else 0
        cdef bint scans = self.row_products[term] >= SCANNED_PRODUCTS * (self.width - first)
        cdef bint marks = self.row_products[term] * MARKED_COLUMNS >= self.width - first
        cdef bint alone = self.term_bounds[term] + 1 == self.term_bounds[term + 1]
        cdef Occurrence found
        cdef double weight
        for at in range(self.term_bounds[term], self.term_bounds[term + 1]):
            if at + AHEAD < self.occurrences.shape[0]:
                prefetch(terms + self.occurrences[at + AHEAD].cell)
                prefetch(weights + self.occurrences[at + AHEAD].cell)
            found = self.occurrences[at]
            weight = weights[found.cell]
            stop = found.cell + 1 + found.after
            if scans:
                add_products(sums, terms, weights, weight, found.cell - found.before, found.cell)
                add_products(sums, terms, weights, weight, found.cell + 1, stop)
                continue
            for cell in range(found.cell - found.before, stop):
                if cell == found.cell:
                    continue
                sums[terms[cell]] += weight * weights[cell]
                if alone:
                    columns[count] = terms[cell]
                    count += 1
                elif marks:
                    mark(touched, terms[cell])
                else:
                    insert(touched, terms[cell])
        if scans:
            for at in range(first, self.width):
                columns[count] = at
                count += sums[at] != 0
        elif not alone:
            count = drain_range(touched, first, self.width, columns) if marks else drain(touched, columns)
        return count

    def rows(self, const int64_t[::1] wanted, int64_t top_k, int32_t[::1] indices, Real[::1] data):
        """Write the wanted rows' non-zeros, or their `top_k` largest, and return the rows' lengths."""
        result = np.zeros(wanted.shape[0], dtype=np.int64)
        cdef int64_t[::1] lengths = result
        cdef double[::1] sums = np.zeros(self.width + 1), heap = np.empty(min(top_k, self.width) + 1)
        cdef int32_t[::1] columns = np.empty(self.width + 1, dtype=np.int32)
        cdef uint64_t[::1] words = np.zeros(set_words(self.width), dtype=np.uint64)
        cdef OrderedSet touched = empty_set(&words[0], self.width)
        cdef int64_t i, at, term, count, start, filled = 0
        cdef Real value
        with nogil:
            for i in range(wanted.shape[0]):
                term, start = wanted[i], filled
                if self.row_products[term] == 0:
                    continue
                count = self.row(term, &sums[0], &touched, &columns[0])
                if count > top_k:
                    keep_largest(&sums[0], &columns[0], count, &heap[0], top_k)
                for at in range(count):
                    value, sums[columns[at]] = <Real>sums[columns[at]], 0
                    if value != 0:
                        indices[filled], data[filled] = columns[at], value
                        filled += 1
                lengths[i] = filled - start
        return result


cdef inline void add_products(
    double* sums, const int32_t* terms, const double* weights, double weight, int64_t cell, int64_t stop
) noexcept nogil:
    cdef double first, second
    while cell + 2 <= stop:  # a document's terms differ, so two sums can be read before either is written
        first = sums[terms[cell]] + weight * weights[cell]
        second = sums[terms[cell + 1]] + weight * weights[cell + 1]
        sums[terms[cell]], sums[terms[cell + 1]] = first, second
        cell += 2
    if cell < stop:
        sums[terms[cell]] += weight * weights[cell]


def add_upper_rows(
    const int64_t[::1] indptr, const int32_t[::1] terms, const double[::1] weights, int64_t first, int64_t last,
    double[:, ::1] sums,
):
    """Add to rows ``first:last`` of the dense `sums` the products above the diagonal, a document at a time.

    It suits few terms, whose sums stay in the cache. Each sum takes the documents in order, as in `Pairs`.
    """
    cdef int64_t document, cell, end, stop, other, column, i, j
    cdef double* rows[ABREAST]
    cdef double[ABREAST] own
    cdef double weight
    with nogil:
        for document in range(indptr.shape[0] - 1):
            cell, stop = indptr[document], indptr[document + 1]
            end = stop
            while cell < stop and terms[cell] < first:
                cell += 1
            while end > cell and terms[end - 1] >= last:
                end -= 1
            while cell + ABREAST <= end:  # several rows share each load, and the loop's mispredicted end
                for i in range(ABREAST):
                    rows[i], own[i] = &sums[terms[cell + i], 0], weights[cell + i]
                    for j in range(i):
                        rows[j][terms[cell + i]] += own[j] * own[i]
                cell += ABREAST
                for other in range(cell, stop):
                    column, weight = terms[other], weights[other]
                    for i in range(ABREAST):
                        rows[i][column] += own[i] * weight
            for i in range(cell, end):
                add_products(&sums[terms[i], 0], &terms[0], &weights[0], weights[i], i + 1, stop)


cdef void keep_largest(
    double* sums, const int32_t* columns, int64_t count, double* heap, int64_t k
) noexcept nogil:
    """Zero all but the k largest non-zero sums. Of equal ones, the first columns stay."""
    cdef int64_t at, parent, child, ties = k
    cdef double value
    for at in range(k):
        heap[at] = -INFINITY
    for at in range(count):
        value = sums[columns[at]]
        if value == 0 or value <= heap[0]:
            continue
        parent, child = 0, 1
        while child < k:
            child += child + 1 < k and heap[child + 1] < heap[child]
            if heap[child] >= value:
                break
            heap[parent] = heap[child]
            parent, child = child, 2 * child + 1
        heap[parent] = value
    for at in range(k):
        ties -= heap[at] > heap[0]
    for at in range(count):
        value = sums[columns[at]]
        if value == heap[0] and ties > 0:
            ties -= 1
        elif not value > heap[0]:
            sums[columns[at]] = 0


def count_columns(const int32_t[::1] indices, int64_t width):
    """Return how often each column occurs."""
    result = np.zeros(width, dtype=np.int32)
    cdef int32_t[::1] counts = result
    cdef Py_ssize_t at
    with nogil:
        for at in range(indices.shape[0]):
            counts[indices[at]] += 1
    return result


def mirror_block(
    int64_t first,
    const int64_t[::1] lengths,
    const int32_t[::1] upper_indices,
    const Real[::1] upper_data,
    int64_t[::1] cursors,
    const Index[::1] indptr,
    Index[::1] indices,
    Real[::1] data,
):
    """Copy upper rows, from row `first` on, to the end of their full rows and across the diagonal.

    ``cursors[j]`` is where this block's part of row j starts, so blocks write to different cells.
    """
    cdef int64_t i, at, to, stop = 0, start
    with nogil:
        for i in range(lengths.shape[0]):
            start, stop = stop, stop + lengths[i]
            to = indptr[first + i + 1] - stop
            for at in range(start, stop):
                indices[to + at], data[to + at] = upper_indices[at], upper_data[at]
            for at in range(start, stop):
                to = cursors[upper_indices[at]]
                cursors[upper_indices[at]] += 1
                indices[to], data[to] = first + i, upper_data[at]
