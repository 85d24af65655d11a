"""Build a perfect hash of template keys: small enough to stay in the cache, and read without a branch.

Keys are first scrambled with a salt, since those of regular values, such as years, are too evenly spaced to place.
They then fall into buckets. Each bucket has a pilot, chosen so that its keys land on free entries. An entry is
32 bits of its key, and then the key's number. `mcx.crf.keys` reads the table.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t

import numpy as np

cdef enum:
    PILOTS = 65536

cdef uint64_t FREE = 0xFFFFFFFFFFFFFFFFULL, BASE = 0x9E3779B97F4A7C15ULL, STEP = 0xD6E8FEB86659FD92ULL
BASE_FACTOR, PILOT_FACTOR = BASE, STEP


cdef inline uint64_t entry_of(uint64_t key, uint64_t pilot, uint64_t n_entries) noexcept nogil:
    return (key * (BASE + pilot * STEP) >> 32) * n_entries >> 32


def perfect_hash(keys):
    """Return the pilots, the entries and the salt."""
    salt = BASE_FACTOR
    while (table := _placed((keys ^ keys >> 32) * np.uint64(salt))) is None:
        if len(np.unique(keys)) < len(keys):
            raise ValueError("attribute keys are repeated")
        salt = (salt + PILOT_FACTOR) % <object>2 ** 64  # it stays odd, so distinct keys stay distinct
    return *table, np.uint64(salt)


def _placed(const uint64_t[::1] keys):
    """Return the pilots and the entries, or None if some bucket finds no room."""
    cdef int64_t i = 0, count = keys.shape[0], pilot = 0
    pilot_array, entry_array = np.zeros(count // 3 + 1, np.uint32), np.full(count + count // 8 + 8, FREE, np.uint64)
    cdef uint32_t[::1] pilots = pilot_array
    cdef uint64_t[::1] entries = entry_array
    buckets = ((np.asarray(keys) >> 32) * len(pilots) >> 32).astype(np.int64)
    sizes = np.bincount(buckets)[buckets]
    cdef const int64_t[::1] order = np.argsort(buckets - (sizes << 32)), size = sizes, bucket = buckets
    with nogil:
        while i < count and pilot >= 0:  # the largest buckets first
            pilot = place(&entries[0], entries.shape[0], &keys[0], &order[i], size[order[i]])
            pilots[bucket[order[i]]] = pilot
            i += size[order[i]]
    return None if pilot < 0 else (pilot_array, entry_array)


cdef int64_t place(
    uint64_t* entries, uint64_t n_entries, const uint64_t* keys, const int64_t* members, int64_t size
) noexcept nogil:
    """Enter the keys of one bucket, and return its pilot, or -1."""
    cdef uint64_t* entry
    cdef int64_t i, done, pilot
    for pilot in range(PILOTS):
        done = 0
        while done < size:
            entry = entries + entry_of(keys[members[done]], pilot, n_entries)
            if entry[0] != FREE:
                break
            entry[0] = keys[members[done]] >> 24 << 32 | members[done]
            done += 1
        if done == size:
            return pilot
        for i in range(done):
            entries[entry_of(keys[members[i]], pilot, n_entries)] = FREE
    return -1
