"""Run a quantised bidirectional LSTM over runs of tokens. `layers.h` has the arithmetic and its number format.

Runs of one length go in step, a few at a time, to share each load of the weights. Their arithmetic stays apart, so no
result depends on its batch.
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
        void (*lstm)(const float* a, const float* b, int width, int64_t n_rows, float* cells, uint8_t* h) noexcept nogil

    const Arithmetic* mcx_versions
    int mcx_usable_versions()

cpdef enum:
    ZERO = 128  # the byte for an activation of 0
    MAX_LAYERS = 16
    MAX_WIDTH = 1024  # of a layer's input or output
    MAX_STATE = 128  # of one direction of an LSTM, whose input layer has eight times as many outputs

cdef enum:
    BLOCK_ROWS = 16
    ABREAST = 8  # runs that go in step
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


cdef void recur(
    const Arithmetic* math, const Layer* layers, Scratch* scratch, int64_t length, int64_t runs
) noexcept nogil:
    """Replace `scratch.rows` by the forward and backward states of one LSTM layer. Row ``t * runs + r`` is run r's t.

    `layers` map the input to the gates of both directions, then each direction's last state to its own gates.
    """
    cdef int direction, width = layers[1].n_inputs
    cdef int64_t step, first, run
    cdef float[ABREAST * MAX_STATE] cells
    cdef uint8_t[ABREAST * MAX_STATE] states
    cdef float* recurrent = scratch.gates + runs * 4 * width
    cdef Layer entering = layers[0]  # one direction's half, so that its weights stay in the first cache
    entering.n_outputs = 4 * width
    for direction in range(2):
        memset(states, ZERO, runs * width)
        memset(cells, 0, runs * width * sizeof(float))
        for step in range(length):
            first = runs * (length - 1 - step if direction else step)
            math.dense(&entering, scratch.rows + first * entering.n_inputs, runs, scratch.gates)
            math.dense(&layers[1 + direction], states, runs, recurrent)
            math.lstm(scratch.gates, recurrent, width, runs, cells, states)
            for run in range(runs):
                memcpy(scratch.next_rows + (2 * (first + run) + direction) * width, states + run * width, width)
        entering.weights += 4 * width * entering.n_inputs
        entering.scales += 4 * width
        entering.biases += 4 * width
    scratch.rows, scratch.next_rows = scratch.next_rows, scratch.rows


cdef void pool(const uint8_t* rows, int64_t length, int64_t stride, int width, uint8_t* out) noexcept nogil:
    """Write each column's maximum, and then each one's rounded mean. The rows start `stride` apart."""
    cdef int32_t[2 * MAX_STATE] sums
    cdef uint8_t[2 * MAX_STATE] largest
    cdef int64_t token, i
    memset(sums, 0, width * sizeof(int32_t))
    memset(largest, 0, width)
    for token in range(length):
        for i in range(width):
            sums[i] += rows[token * stride + i]
            largest[i] = max(largest[i], rows[token * stride + i])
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
    sizes = np.subtract(spans[:, 1], spans[:, 0])
    cdef const int64_t[::1] lengths = sizes, order = sizes.argsort().astype(np.int64, copy=False)
    cdef int64_t length, token, run, runs, done = 0, count = spans.shape[0]
    cdef int64_t room = ABREAST * MAX_WIDTH * (lengths[order[count - 1]] if count else 1)
    cdef uint8_t[::1] bytes_ = aligned(2 * room, np.uint8)
    cdef float[::1] floats = aligned(ABREAST * MAX_WIDTH, np.float32)
    cdef Scratch scratch = Scratch(&bytes_[0], &bytes_[room], &floats[0]), heading
    cdef int64_t layer, row, width = codes.shape[1], state_width = 2 * lstm.layers[lstm.count - 1].n_inputs
    cdef int n_outputs = head.layers[head.count - 1].n_outputs
    with nogil:
        while done < count:
            length, runs = lengths[order[done]], 1
            while runs < ABREAST and done + runs < count and lengths[order[done + runs]] == length:
                runs += 1
            for run in range(runs):
                for token in range(length):
                    row = ids[spans[order[done + run], 0] + token]
                    memcpy(scratch.rows + (token * runs + run) * width, &codes[row, 0], width)
            for layer in range(lstm.count // 3):
                recur(math, &lstm.layers[3 * layer], &scratch, length, runs)
            heading = Scratch(scratch.next_rows, NULL, scratch.gates)
            for token in range(1 if pooled else length):
                if pooled:
                    for run in range(runs):
                        pool(
                            scratch.rows + run * state_width, length, runs * state_width, state_width,
                            heading.rows + 2 * run * state_width,
                        )
                else:
                    memcpy(heading.rows, scratch.rows + token * runs * state_width, runs * state_width)
                feed_forward(math, &head, &heading, runs)
                for run in range(runs):
                    row = order[done + run] if pooled else spans[order[done + run], 0] + token
                    memcpy(&out[row, 0], scratch.gates + run * n_outputs, out.shape[1] * sizeof(float))
            done += runs
