# A hash table from one number to another that grows without the GIL. Neither may be 0, and all
# zeros is an empty table.

from libc.stdlib cimport calloc, free
from libc.string cimport memset

from proflens.recording.system cimport fence

ctypedef struct Table:
    # The number of bits of an index, then the keys, then the values: one pointer leads to it all.
    unsigned long long* slots
    Py_ssize_t count
    # If so, it stays sparse while it is small and never frees memory, for the sake of `may_hold`.
    bint is_peeked_at
    bint failed

cdef inline unsigned long long home_of(unsigned long long* slots, unsigned long long key) noexcept nogil:
    return key * 0x9E3779B97F4A7C15ULL >> 64 - slots[0]

cdef inline unsigned long long size_of(unsigned long long* slots) noexcept nogil:
    return 1ULL << slots[0]

cdef inline bint may_hold(Table* table, unsigned long long key) noexcept nogil:
    """Needs no lock, as the home of a key that is held is never free. The table must have slots."""
    cdef unsigned long long* slots = table.slots
    return slots[1 + home_of(slots, key)] != 0

cdef inline unsigned long long* slot_of(unsigned long long* slots, unsigned long long key) noexcept nogil:
    """Where the key is, or else where it would go."""
    cdef unsigned long long index = home_of(slots, key)
    while slots[1 + index] != 0 and slots[1 + index] != key:
        index = index + 1 & size_of(slots) - 1
    return slots + 1 + index

cdef inline long long look_up(Table* table, unsigned long long key) noexcept nogil:
    """0 if it is not there."""
    cdef unsigned long long* slot
    if table.count == 0:
        return 0
    slot = slot_of(table.slots, key)
    return <long long>slot[size_of(table.slots)] if slot[0] else 0

cdef inline bint grow(Table* table) noexcept nogil:
    cdef unsigned long long* old = table.slots
    cdef unsigned long long index, bits = old[0] + 1 if old else 11
    cdef unsigned long long* slot
    cdef unsigned long long* new = <unsigned long long*>calloc(1 + (2ULL << bits), 8)
    if new == NULL:
        table.failed = True
        return False
    new[0] = bits
    for index in range(1, 1 + size_of(old) if old else 0):
        if old[index]:
            slot = slot_of(new, old[index])
            slot[0], slot[size_of(new)] = old[index], old[index + size_of(old)]
    fence()
    table.slots = new
    if not table.is_peeked_at:
        free(old)
    return True

cdef inline void store(Table* table, unsigned long long key, long long value) noexcept nogil:
    cdef unsigned long long* slot
    cdef unsigned long long room_for_each = 16 if table.is_peeked_at and table.count < 32768 else 2
    if table.slots and room_for_each * table.count < size_of(table.slots) or grow(table):
        slot = slot_of(table.slots, key)
        table.count += slot[0] == 0
        slot[0], slot[size_of(table.slots)] = key, value

cdef inline long long remove(Table* table, unsigned long long key) noexcept nogil:
    """Gives its value, or 0."""
    cdef long long value = look_up(table, key)
    cdef unsigned long long* keys = table.slots + 1
    cdef unsigned long long hole, index, size
    if value == 0:
        return 0
    size = size_of(table.slots)
    hole = slot_of(table.slots, key) - keys
    index = hole + 1 & size - 1
    while keys[index]:
        if index - home_of(table.slots, keys[index]) & size - 1 >= index - hole & size - 1:
            keys[hole], keys[hole + size] = keys[index], keys[index + size]
            hole = index
        index = index + 1 & size - 1
    keys[hole] = 0
    table.count -= 1
    return value

cdef inline void clear(Table* table) noexcept nogil:
    if table.slots:
        memset(table.slots + 1, 0, 8 * size_of(table.slots))
    table.count = 0

cdef inline void remember(Table* table, unsigned long long key, long long value) noexcept nogil:
    """For a cache, which starts again before it takes more than 8 MB."""
    if table.count >= 1 << 18:
        clear(table)
    store(table, key, value)

cdef inline void discard(Table* table) noexcept nogil:
    free(table.slots)
    table.slots, table.count = NULL, 0
