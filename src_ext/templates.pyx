"""Apply feature templates to columns of integers, and find the resulting keys."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from mcx._ext.tables cimport KeyTable, add_key, combine, prefetch, prefetch_key

import numpy as np

cdef enum:
    CHUNK = 64  # tokens whose keys are made together, so that they stay in the nearest cache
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


cdef inline uint64_t bucket_of(const Perfect* table, uint64_t key) noexcept nogil:
    return (key >> 32) * table.n_buckets >> 32


cdef inline uint64_t entry_of(const Perfect* table, uint64_t key, uint64_t pilot) noexcept nogil:
    return ((key ^ pilot * 0xD6E8FEB86659FD93ULL) * 0x9E3779B97F4A7C15ULL >> 32) * table.n_entries >> 32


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
                entry[0] = Entry(<uint32_t>keys[members[done]], members[done])
                done += 1
            if done == size:
                table.pilots[bucket_of(table, keys[members[0]])] = pilot
                return True
            for i in range(done):
                table.entries[entry_of(table, keys[members[i]], pilot)].number = -1
        return False


cdef inline void find_all(Perfect table, const uint64_t* keys, int32_t* ids, int64_t count) noexcept nogil:
    cdef Entry entry
    cdef int64_t i
    for i in range(count):
        ids[i] = entry_of(&table, keys[i], table.pilots[bucket_of(&table, keys[i])])
        prefetch(table.entries + ids[i])
    for i in range(count):
        entry = table.entries[ids[i]]
        ids[i] = entry.number | -<int32_t>(entry.fingerprint != <uint32_t>keys[i])


cdef inline bint read_atom(
    uint64_t* out, int64_t size, const uint64_t* column, int32_t offset, const int32_t* reach
) noexcept nogil:
    """Hash the column at an offset from each token. 0 stays 0; returns whether there was one."""
    cdef int32_t sign = 1 if offset > 0 else -1
    cdef int32_t distance = sign * offset
    cdef uint64_t value
    cdef bint zero = False
    cdef int64_t i
    for i in range(size):
        value = column[i + offset] if distance <= reach[i] else OUTSIDE + sign * (distance - reach[i])
        out[i] = combine(0, value)
        zero |= value == 0
    return zero


def apply_templates(
    const uint64_t[:, ::1] columns,
    const int64_t[::1] bounds,
    const int32_t[:, ::1] atoms,
    const int32_t[::1] parts,
    const int64_t[::1] part_bounds,
    const uint64_t[::1] seeds,
    table,
):
    """Return the `indptr` and attribute ids of each token. A KeyTable learns new keys; FrozenKeys does not.

    An atom is a column and an offset. Template t folds the atoms ``parts[part_bounds[t]:part_bounds[t + 1]]``
    into a key that starts from ``seeds[t]``. A column value of 0 means that the template does not apply.
    """
    cdef int64_t total = columns.shape[1], count = seeds.shape[0]
    indptr_array, attribute_array = np.zeros(total + 1, np.int64), np.empty(total * count + 1, np.int32)
    cdef int64_t[::1] indptr = indptr_array
    cdef int32_t[::1] attributes = attribute_array
    cdef uint64_t[:, ::1] values = np.zeros((atoms.shape[0] + 1, CHUNK), dtype=np.uint64)
    cdef int32_t[::1] has_zero = np.zeros(atoms.shape[0] + 1, dtype=np.int32)
    cdef int32_t[:, ::1] ids = np.empty((count + 1, CHUNK), dtype=np.int32)
    cdef int32_t[2][CHUNK] room  # tokens before and after, in the sequence
    cdef uint64_t[:, ::1] all_keys = np.empty((count + 1, CHUNK), dtype=np.uint64)
    cdef uint64_t* keys
    cdef bint grow = isinstance(table, KeyTable)
    cdef KeyTable growing = table if grow else None
    cdef FrozenKeys frozen = None if grow else table
    cdef int64_t first = 0, size, i, atom, template, part, sequence = 0, filled = 0
    cdef const uint64_t* value
    cdef uint64_t key
    cdef int32_t found, offset
    with nogil:
        while first < total:
            size = min(CHUNK, total - first)
            for i in range(size):
                while bounds[sequence + 1] <= first + i:
                    sequence += 1
                room[0][i], room[1][i] = first + i - bounds[sequence], bounds[sequence + 1] - first - i - 1
            for atom in range(atoms.shape[0]):
                value = &columns[atoms[atom, 0], first]
                offset = atoms[atom, 1]
                has_zero[atom] = read_atom(&values[atom, 0], size, value, offset, room[offset > 0])
            for template in range(count):
                keys = &all_keys[template, 0]
                for i in range(CHUNK):
                    keys[i] = seeds[template]
                for part in range(part_bounds[template], part_bounds[template + 1]):
                    value = &values[parts[part], 0]
                    for i in range(CHUNK):
                        keys[i] = (keys[i] << 23 | keys[i] >> 41) + value[i]
                for part in range(part_bounds[template], part_bounds[template + 1]):
                    for i in range(size if has_zero[parts[part]] else 0):
                        keys[i] *= values[parts[part], i] != 0
                if grow:
                    for i in range(size):
                        prefetch_key(&growing.index, keys[i])
                else:
                    find_all(frozen.table, keys, &ids[template, 0], size)
            for i in range(size if grow else 0):  # token by token, so that new ids rise through the text
                for template in range(count):
                    key = all_keys[template, i]
                    ids[template, i] = add_key(&growing.index, key) if key else -1
            for i in range(size):
                for template in range(count):
                    attributes[filled] = found = ids[template, i]
                    filled += found >= 0
                indptr[first + i + 1] = filled
            first += size
    return indptr_array, attribute_array[:filled]
