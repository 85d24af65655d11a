"""Run a quantised bidirectional LSTM over runs of tokens. `layers.h` has the arithmetic and its number format.

Each run is computed alone, so no result depends on its batch.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

cdef extern from "layers.h" nogil:
    enum:
        MCX_STRIP
        MCX_GROUP

    ctypedef struct Layer "mcx_layer":
        const int8_t* weights
        const float* scales
        const float* biases
        int n_inputs
        int n_outputs

    ctypedef struct Arithmetic "mcx_arithmetic":
        const char* name
        void (*dense)(const Layer* layer, const uint8_t* rows, int64_t n_rows, float* out) noexcept nogil
        void (*squash)(const float* values, int64_t count, uint8_t* out) noexcept nogil
        void (*lstm)(const float* gates, const float* more, int width, float* cells, uint8_t* hidden) noexcept nogil

    const Arithmetic* mcx_versions
    int mcx_usable_versions()

cpdef enum:
    ZERO = 128  # the byte for an activation of 0
    MAX_LAYERS = 16
    MAX_WIDTH = 1024  # of a layer's input or output
    MAX_STATE = 128  # of one direction of an LSTM, whose input layer has eight times as many outputs

cdef enum:
    BLOCK_ROWS = 16
    CACHE_LINE = 64

STRIP, GROUP = MCX_STRIP, MCX_GROUP
VERSIONS = tuple([mcx_versions[index].name.decode() for index in range(mcx_usable_versions())])  # the fastest last


cdef struct Stack:  # layers in order
    Layer[MAX_LAYERS] layers
    int count


cdef struct Scratch:
    uint8_t* rows  # the input of the present layer, a row for each token
    uint8_t* next_rows
    float* gates


def aligned(Py_ssize_t size, dtype):
    """Allocate an array that starts on a cache line, so that no vector straddles two."""
    cdef Py_ssize_t n_bytes = size * np.dtype(dtype).itemsize
    spare = np.empty(n_bytes + CACHE_LINE, dtype=np.uint8)
    cdef uint8_t[::1] view = spare
    cdef Py_ssize_t start = -<size_t>&view[0] % CACHE_LINE
    return spare[start : start + n_bytes].view(dtype)


cdef Stack stack_of(layers) except *:
    """Point to the arrays of each (weights, scales, biases), which the caller keeps alive."""
    cdef Stack stack
    cdef const int8_t[::1] weights
    cdef const float[::1] scales, biases
    stack.count = 0
    for weights, scales, biases in layers:
        stack.layers[stack.count] = Layer(
            &weights[0], &scales[0], &biases[0], weights.shape[0] // scales.shape[0], scales.shape[0]
        )
        stack.count += 1
    return stack


cdef void feed_forward(const Arithmetic* math, const Stack* stack, Scratch* scratch, int64_t count) noexcept nogil:
    """Take `scratch.rows` through the layers, with tanh between them. The result is in `scratch.gates`."""
    cdef int i
    for i in range(stack.count):
        if i:
            math.squash(scratch.gates, count * stack.layers[i].n_inputs, scratch.rows)
        math.dense(&stack.layers[i], scratch.rows, count, scratch.gates)


cdef void recur(const Arithmetic* math, const Layer* layers, Scratch* scratch, int64_t length) noexcept nogil:
    """Replace `scratch.rows` by the forward and backward states of one LSTM layer.

    `layers` map the input to the gates of both directions, then each direction's last state to its own gates.
    """
    cdef int direction, width = layers[1].n_inputs
    cdef int64_t step, token
    cdef float[2][MAX_STATE] cells
    cdef float[2][4 * MAX_STATE] recurrent
    cdef uint8_t[MAX_STATE] start
    cdef uint8_t* states[2]
    math.dense(&layers[0], scratch.rows, length, scratch.gates)
    memset(start, ZERO, width)
    for direction in range(2):
        memset(cells[direction], 0, width * sizeof(float))
        states[direction] = start
    # The directions take turns, so that the processor works on one while it waits for the other.
    for step in range(length):
        for direction in range(2):
            math.dense(&layers[1 + direction], states[direction], 1, recurrent[direction])
        for direction in range(2):
            token = length - 1 - step if direction else step
            states[direction] = scratch.next_rows + (2 * token + direction) * width
            math.lstm(
                scratch.gates + (2 * token + direction) * 4 * width, recurrent[direction], width,
                cells[direction], states[direction],
            )
    scratch.rows, scratch.next_rows = scratch.next_rows, scratch.rows


cdef void pool(const uint8_t* rows, int64_t length, int width, uint8_t* out) noexcept nogil:
    """Write each column's maximum, and then each one's rounded mean."""
    cdef int32_t[2 * MAX_STATE] sums
    cdef uint8_t[2 * MAX_STATE] largest
    cdef int64_t token, i
    memset(sums, 0, width * sizeof(int32_t))
    memset(largest, 0, width)
    for token in range(length):
        for i in range(width):
            sums[i] += rows[token * width + i]
            largest[i] = max(largest[i], rows[token * width + i])
    for i in range(width):
        out[i], out[width + i] = largest[i], <int32_t>(<float>sums[i] / <float>length + <float>0.5)


def linear(const uint8_t[:, ::1] rows, layer, int version):
    """Take each row through one dense layer, with nothing after it. It may have any number of outputs."""
    cdef Stack stack = stack_of([layer])
    result = np.empty((rows.shape[0], stack.layers[0].n_outputs), dtype=np.float32)
    cdef float[:, ::1] out = result
    if rows.shape[0]:
        with nogil:
            mcx_versions[version].dense(&stack.layers[0], &rows[0, 0], rows.shape[0], &out[0, 0])
    return result


def transform(const uint8_t[:, ::1] rows, layers, int version):
    """Take each row through dense layers, each followed by tanh."""
    cdef const Arithmetic* math = &mcx_versions[version]
    cdef Stack stack = stack_of(layers)
    cdef int64_t block, first, count, width = stack.layers[stack.count - 1].n_outputs
    result = np.empty((rows.shape[0], width), dtype=np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef uint8_t[::1] bytes_ = aligned(BLOCK_ROWS * MAX_WIDTH, np.uint8)
    cdef float[::1] floats = aligned(BLOCK_ROWS * MAX_WIDTH, np.float32)
    cdef Scratch scratch = Scratch(&bytes_[0], NULL, &floats[0])
    with nogil:
        for block in range((rows.shape[0] + BLOCK_ROWS - 1) // BLOCK_ROWS):
            first = block * BLOCK_ROWS
            count = min(BLOCK_ROWS, rows.shape[0] - first)
            memcpy(scratch.rows, &rows[first, 0], count * rows.shape[1])
            feed_forward(math, &stack, &scratch, count)
            math.squash(scratch.gates, count * width, &out[first, 0])
    return result


def run(
    const uint8_t[:, ::1] codes, const int32_t[::1] ids, const int64_t[:, ::1] spans, lstm_layers, head_layers,
    bint pooled, float[:, ::1] out, int version,
):
    """Read each span of tokens, none of them empty, and write the first outputs of the head.

    Token i is the row ``codes[ids[i]]``. If `pooled`, `out` has a row for each span, and otherwise for each token.
    """
    cdef const Arithmetic* math = &mcx_versions[version]
    cdef Stack lstm = stack_of(lstm_layers), head = stack_of(head_layers)
    cdef int64_t span, start, length, token, longest = 1
    for span in range(spans.shape[0]):
        longest = max(longest, spans[span, 1] - spans[span, 0])
    cdef uint8_t[::1] bytes_ = aligned(2 * longest * MAX_WIDTH, np.uint8)
    cdef float[::1] floats = aligned(longest * MAX_WIDTH, np.float32)
    cdef Scratch scratch = Scratch(&bytes_[0], &bytes_[longest * MAX_WIDTH], &floats[0])
    cdef int layer, state_width = 2 * lstm.layers[lstm.count - 1].n_inputs
    cdef int n_outputs = head.layers[head.count - 1].n_outputs
    with nogil:
        for span in range(spans.shape[0]):
            start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
            for token in range(length):
                memcpy(scratch.rows + token * codes.shape[1], &codes[ids[start + token], 0], codes.shape[1])
            for layer in range(0, lstm.count, 3):
                recur(math, &lstm.layers[layer], &scratch, length)
            if pooled:
                pool(scratch.rows, length, state_width, scratch.next_rows)
                scratch.rows, scratch.next_rows = scratch.next_rows, scratch.rows
                start, length = span, 1
            feed_forward(math, &head, &scratch, length)
            for token in range(length):
                memcpy(&out[start + token, 0], scratch.gates + token * n_outputs, out.shape[1] * sizeof(float))
