"""Apply feature templates to columns of integers, and find the resulting keys."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from mcx._ext.tables cimport KeyTable, add_key, combine, prefetch, prefetch_key

import numpy as np

cdef enum:
    CHUNK = 128  # tokens whose keys are made together, so that they stay in the nearest cache
    PILOTS = 65536

cdef uint64_t OUTSIDE = 0x6A09E667F3BCC908ULL  # plus the signed distance beyond the sequence's edge


cdef struct Entry:
    uint32_t fingerprint
    int32_t number


cdef struct Perfect:
    uint16_t* pilots
    Entry* entries
    uint64_t n_buckets
    uint64_t n_entries


cdef inline uint32_t fingerprint_of(uint64_t key) noexcept nogil:
    return key >> 24


cdef inline uint64_t bucket_of(const Perfect* table, uint64_t key) noexcept nogil:
    return (key >> 32) * table.n_buckets >> 32


cdef inline uint64_t entry_of(const Perfect* table, uint64_t key, uint64_t pilot) noexcept nogil:
    return (key * (0x9E3779B97F4A7C15ULL + pilot * 0xD6E8FEB86659FD92ULL) >> 32) * table.n_entries >> 32


cdef class FrozenKeys:
    """A perfect hash of template keys: small enough to stay in the cache, and read without a branch.

    Keys fall into buckets. Each bucket has a pilot, chosen so that its keys land on free entries.
    """

    cdef Perfect table
    cdef uint16_t[::1] pilots
    cdef uint64_t[::1] entries

    def __init__(self, const uint64_t[::1] keys):
        cdef int64_t i, count = keys.shape[0]
        self.pilots = np.zeros(count // 3 + 1, dtype=np.uint16)
        self.entries = np.full(count + count // 8 + 8, -1, dtype=np.int64).view(np.uint64)
        self.table = Perfect(&self.pilots[0], <Entry*>&self.entries[0], len(self.pilots), len(self.entries))
        buckets = ((np.asarray(keys) >> 32) * self.table.n_buckets >> 32).astype(np.int64)
        sizes = np.bincount(buckets)[buckets]
        cdef const int64_t[::1] order = np.argsort(buckets - (sizes << 32)), size = sizes  # largest first
        cdef bint placed = True
        i = 0
        with nogil:
            while i < count and placed:
                placed = self.place(&keys[0], &order[i], size[order[i]])
                i += size[order[i]]
        if not placed:
            raise ValueError("attribute keys are repeated, or are not hashes")

    cdef bint place(self, const uint64_t* keys, const int64_t* members, int64_t size) noexcept nogil:
        cdef Perfect* table = &self.table
        cdef Entry* entry
        cdef int64_t i, done
        cdef int pilot
        for pilot in range(PILOTS):
            done = 0
            while done < size:
                entry = table.entries + entry_of(table, keys[members[done]], pilot)
                if entry.number >= 0:
                    break
                entry[0] = Entry(fingerprint_of(keys[members[done]]), members[done])
                done += 1
            if done == size:
                table.pilots[bucket_of(table, keys[members[0]])] = pilot
                return True
            for i in range(done):
                table.entries[entry_of(table, keys[members[i]], pilot)].number = -1
        return False


cdef inline void read_shifted(
    uint64_t* out, const uint64_t* column, int64_t total, int64_t first, int64_t size, int64_t offset,
    const int64_t* bounds,
) noexcept nogil:
    """Copy the column at an offset from each token of a chunk. `bounds` starts at the chunk's first sequence."""
    cdef int64_t at, low = max(first, -offset), high = min(first + size, total - offset)
    if low < high:
        memcpy(out + low - first, column + low + offset, (high - low) * sizeof(uint64_t))
    while bounds[0] < first + size:
        if offset < 0:
            for at in range(max(bounds[0], first), min(bounds[0] - offset, bounds[1], first + size)):
                out[at - first] = OUTSIDE + at + offset - bounds[0]
        else:
            for at in range(max(bounds[1] - offset, bounds[0], first), min(bounds[1], first + size)):
                out[at - first] = OUTSIDE + at + offset - bounds[1] + 1
        bounds += 1


cdef inline void make_keys(
    uint64_t* keys, int64_t size, uint64_t seed, const size_t* values, const int32_t* parts, int64_t count
) noexcept nogil:
    """key = seed + Σ value · factor, with one odd factor for each place in the template."""
    cdef const uint64_t* a
    cdef const uint64_t* b
    cdef uint64_t first, second
    cdef int64_t i, part
    for i in range(size):
        keys[i] = seed
    for part in range(0, count - 1, 2):
        a, b = <const uint64_t*>values[parts[part]], <const uint64_t*>values[parts[part + 1]]
        first, second = combine(seed, part) | 1, combine(seed, part + 1) | 1
        for i in range(size):
            keys[i] += a[i] * first + b[i] * second
    if count & 1:
        a, first = <const uint64_t*>values[parts[count - 1]], combine(seed, count - 1) | 1
        for i in range(size):
            keys[i] += a[i] * first


def apply_templates(
    list columns,
    const int64_t[::1] bounds,
    const int32_t[:, ::1] atoms,
    const int32_t[::1] parts,
    const int64_t[::1] part_bounds,
    const uint64_t[::1] seeds,
    table,
):
    """Return the `indptr` and attribute ids of each token. A KeyTable learns new keys; FrozenKeys does not.

    An atom is a column and an offset. Template t makes a key from ``seeds[t]`` and the atoms
    ``parts[part_bounds[t]:part_bounds[t + 1]]``. A column value of 0 means that the template does not apply.
    """
    cdef int64_t total = bounds[bounds.shape[0] - 1], count = seeds.shape[0], n_atoms = atoms.shape[0]
    indptr_array, attribute_array = np.zeros(total + 1, np.int64), np.empty(total * count + 1, np.int32)
    cdef int64_t[::1] indptr = indptr_array
    cdef int32_t[::1] attributes = attribute_array
    cdef const size_t[::1] sources = np.array([column.ctypes.data for column in columns], dtype=np.uintp)
    cdef const int32_t[::1] has_zero = np.array([not column.all() for column in columns], dtype=np.int32)
    cdef size_t[::1] values = np.zeros(n_atoms + 1, dtype=np.uintp)  # each atom's address for this chunk
    cdef uint64_t[:, ::1] shifted = np.empty((n_atoms + 1, CHUNK), dtype=np.uint64)
    cdef uint64_t[:, ::1] all_keys = np.empty((count + 1, CHUNK), dtype=np.uint64)
    cdef Entry[:, ::1] probes = np.empty((CHUNK, count + 1), dtype="u4,i4")
    cdef bint grow = isinstance(table, KeyTable)
    cdef KeyTable growing = table if grow else None
    cdef FrozenKeys frozen = None if grow else table
    cdef int64_t first = 0, size, i, atom, template, part, sequence = 0, filled = 0
    cdef const uint64_t* value
    cdef uint64_t* keys
    with nogil:
        while first < total:
            size = min(CHUNK, total - first)
            while bounds[sequence + 1] <= first:
                sequence += 1
            for atom in range(n_atoms):
                value = <const uint64_t*>sources[atoms[atom, 0]]
                values[atom] = <size_t>(value + first)
                if atoms[atom, 1]:
                    read_shifted(&shifted[atom, 0], value, total, first, size, atoms[atom, 1], &bounds[sequence])
                    values[atom] = <size_t>&shifted[atom, 0]
            for template in range(count):
                keys, part = &all_keys[template, 0], part_bounds[template]
                make_keys(keys, size, seeds[template], &values[0], &parts[part], part_bounds[template + 1] - part)
                for part in range(part_bounds[template], part_bounds[template + 1]):
                    value = <const uint64_t*>values[parts[part]]
                    for i in range(size if has_zero[atoms[parts[part], 0]] else 0):
                        keys[i] *= value[i] != 0
                if grow:
                    for i in range(size):
                        prefetch_key(&growing.index, keys[i])
                else:
                    aim(frozen.table, keys, size, &probes[0, template], count + 1)
            for i in range(size):  # token by token, so that new ids rise through the text
                if grow:
                    for template in range(count):
                        if all_keys[template, i]:
                            attributes[filled] = add_key(&growing.index, all_keys[template, i])
                            filled += 1
                else:
                    filled += collect(frozen.table.entries, &probes[i, 0], count, &attributes[filled])
                indptr[first + i + 1] = filled
            first += size
    return indptr_array, attribute_array[:filled]


cdef inline void aim(Perfect table, const uint64_t* keys, int64_t size, Entry* probes, int64_t step) noexcept nogil:
    """Note each key's fingerprint and the entry where it would be."""
    cdef uint64_t key, entry
    cdef int64_t i
    for i in range(size):
        key = keys[i]
        entry = entry_of(&table, key, table.pilots[bucket_of(&table, key)])
        prefetch(table.entries + entry)
        probes[i * step] = Entry(fingerprint_of(key), entry)


cdef inline int64_t collect(const Entry* entries, const Entry* probes, int64_t count, int32_t* out) noexcept nogil:
    cdef int64_t i, found = 0
    cdef Entry entry
    for i in range(count):
        entry = entries[probes[i].number]
        out[found] = entry.number
        found += (entry.fingerprint == probes[i].fingerprint) & (entry.number >= 0)
    return found
