"""Describe how each token of a window stands to the expression in it: along the text, and through the tree."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from mcx._ext.tables cimport combine

import numpy as np

COLUMNS = ("distance", "between_tags", "between_words", "between_kinds", "path", "path_tags")
cdef enum:
    DISTANCE, BETWEEN_TAGS, BETWEEN_WORDS, BETWEEN_KINDS, PATH, PATH_TAGS, N_COLUMNS

cdef enum:
    WITHIN = 1  # values for a token in the expression, and for one too far to describe
    TOO_FAR = 2
    MOST_TAGS = 5
    MOST_WORDS = 3
    MOST_STEPS = 4


cdef struct Sentence:
    const uint64_t* words
    const uint64_t* tags
    const uint64_t* relations
    const int32_t* heads
    const int64_t* kinds


cdef inline int64_t anchor_of(const Sentence* text, int64_t start, int64_t end) noexcept nogil:
    """The expression's head: the last of its tokens that hangs from outside and governs another, if any."""
    cdef int64_t t, head, anchor = -1
    for t in range(start, end):
        if not start <= text.heads[t] < end:
            anchor = t
    for t in range(start, end):
        head = text.heads[t]
        if start <= head < end and not start <= text.heads[head] < end:
            anchor = head
    return anchor if anchor >= 0 else start


cdef void walk(
    const Sentence* text, int64_t first, int64_t stop, int64_t step, uint64_t* out, int64_t stride
) noexcept nogil:
    """Go outwards from the expression. Column c of token t is out[c * stride + t]."""
    cdef uint64_t side = 3 + (step > 0), tags = side, words = side, kinds = side
    cdef int64_t t = first, gap = 0
    while t != stop:
        out[DISTANCE * stride + t] = side + 2 * (gap if gap < 5 else 5 if gap < 8 else 6)
        out[BETWEEN_TAGS * stride + t] = tags if gap <= MOST_TAGS else TOO_FAR
        out[BETWEEN_WORDS * stride + t] = words if gap <= MOST_WORDS else 0
        out[BETWEEN_KINDS * stride + t] = kinds
        tags, words = combine(tags, text.tags[t]), combine(words, text.words[t])
        kinds |= text.kinds[t] << 3
        t, gap = t + step, gap + 1


cdef inline void trace(
    const Sentence* text, int64_t token, int64_t start, int64_t end, int64_t anchor, uint64_t* path, uint64_t* tags
) noexcept nogil:
    """Climb from the token until it meets the expression or one of its ancestors."""
    cdef int64_t up, node = token, above
    cdef uint64_t descent
    path[0] = tags[0] = 5
    for up in range(MOST_STEPS + 1):
        if start <= node < end:
            return
        above, descent = anchor, 6
        for _ in range(MOST_STEPS - up):
            descent, above = combine(descent, text.relations[above]), text.heads[above]
            if above < 0:
                break
            if above == node:
                path[0], tags[0] = combine(path[0], descent), combine(tags[0] + text.words[node] * (up > 0), descent)
                return
        path[0] = combine(path[0], text.relations[node])
        tags[0] = combine(tags[0] + text.tags[node], text.relations[node])
        node = text.heads[node]
        if node < 0:
            break
    path[0] = tags[0] = TOO_FAR


def relate(
    const int64_t[:, ::1] expressions,
    const int64_t[:, ::1] windows,
    const uint64_t[::1] words,
    const uint64_t[::1] tags,
    const uint64_t[::1] relations,
    const int32_t[::1] heads,
    const int64_t[::1] kinds,
):
    """Return one row for each of COLUMNS, over the tokens of all windows; and the anchors. `kinds` are bit sets."""
    cdef int64_t i, t, c, start, end, anchor, filled = 0, total = np.diff(windows).sum()
    result = np.empty((N_COLUMNS, total), dtype=np.uint64)
    anchor_array = np.empty(windows.shape[0], dtype=np.int64)
    cdef int64_t[::1] anchors = anchor_array
    if total == 0:
        return result, anchor_array
    cdef uint64_t[:, ::1] columns = result
    cdef Sentence text = Sentence(&words[0], &tags[0], &relations[0], &heads[0], &kinds[0])
    cdef uint64_t* out
    with nogil:
        for i in range(windows.shape[0]):
            start, end = expressions[i, 0], expressions[i, 1]
            out, anchor = &columns[0, 0] + filled - windows[i, 0], anchor_of(&text, start, end)
            walk(&text, start - 1, windows[i, 0] - 1, -1, out, total)
            walk(&text, end, windows[i, 1], 1, out, total)
            for t in range(windows[i, 0], windows[i, 1]):
                if start <= t < end:
                    for c in range(N_COLUMNS):
                        out[c * total + t] = WITHIN
                else:
                    trace(&text, t, start, end, anchor, &out[PATH * total + t], &out[PATH_TAGS * total + t])
            anchors[i] = anchor
            filled += windows[i, 1] - windows[i, 0]
    return result, anchor_array
