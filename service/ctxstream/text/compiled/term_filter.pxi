# A Bloom filter of terms, with four bits for each. text/reference_filter.py says what it promises.

cdef enum:
    BITS_A_TERM = 4


cdef inline bint has_digit(const uint8_t* term, size_t size) noexcept nogil:
    cdef size_t at
    for at in range(size):
        if 48 <= term[at] <= 57:
            return True
    return False


cdef inline uint32_t rehashed(uint32_t hashed) noexcept nogil:
    return <uint64_t>hashed * 0x9E3779B97F4A7C15ULL >> 32


@cython.final
cdef class TermFilter:
    cdef Buffer _bits
    cdef readonly size_t size_bytes

    def __cinit__(self, size_t size_bytes):
        if not 0 < size_bytes <= 1 << 28:
            raise ValueError("A filter has from 1 byte to 256 MiB.")
        self._bits, self.size_bytes = Buffer(), size_bytes
        self._bits.zeros(size_bytes)

    def add_text(self, bytes terms not None):
        cdef Buffer text = Buffer(), ends = Buffer(), edges = Buffer()
        cdef size_t nth, count
        cdef uint32_t* at
        load_texts([terms], text, ends)
        with nogil:
            count = list_edges(text.data, 0, text.size - 1, edges)
            at = <uint32_t*>edges.data
            for nth in range(count):
                self._add(text.data + at[2 * nth], at[2 * nth + 1] - at[2 * nth])

    def add_segments(self, list segments not None):
        cdef Segment segment
        for each in tuple(segments):
            segment = <Segment?>each
            if segment._entries.size < 1 << 16:  # too quick to be worth waiting for the GIL
                self._add_entries(segment._entries)
            else:
                with nogil:
                    self._add_entries(segment._entries)

    def possible(self, list terms not None):
        cdef Buffer text = Buffer()
        cdef list found = []
        for term in tuple(terms):
            text.size = 0
            text.add_bytes(<bytes?>term)
            if self._has(hash_of(text.data, text.size)):
                found.append(term)
        return found

    cdef void _add_entries(self, Buffer entries) noexcept nogil:
        cdef const uint8_t* at = entries.data
        cdef Entry entry
        while at < entries.data + entries.size:
            entry = entry_at(at)
            self._add(entry.term, entry.term_bytes)
            at = entry.end

    cdef inline void _add(self, const uint8_t* term, size_t size) noexcept nogil:
        cdef uint32_t hashed
        cdef uint8_t* byte
        cdef int nth
        if not has_digit(term, size):
            hashed = hash_of(term, size)
            for nth in range(BITS_A_TERM):
                byte = self._byte_of(hashed)
                byte[0] |= 1 << (hashed & 7)
                hashed = rehashed(hashed)

    cdef inline bint _has(self, uint32_t hashed) noexcept nogil:
        cdef int nth
        for nth in range(BITS_A_TERM):
            if not self._byte_of(hashed)[0] >> (hashed & 7) & 1:
                return False
            hashed = rehashed(hashed)
        return True

    cdef inline uint8_t* _byte_of(self, uint32_t hashed) noexcept nogil:
        return self._bits.data + (<uint64_t>hashed * self.size_bytes >> 32)
