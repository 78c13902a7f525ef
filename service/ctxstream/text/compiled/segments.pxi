# A segment: where each term occurs in some texts of terms. It is built once, and kept in memory only.
#
# An occurrence's place is its number among all the terms of all the texts. One number is left out
# after each text, so that no phrase runs on into the next. Each distinct term has an entry:
#
#     the term's size, the term, the size of its places, each place less the one before
#
# Those numbers are varints: 7 bits to a byte, lowest first. Entries are grouped in buckets by hash.

cdef enum:
    TERMS_A_BUCKET = 4
    TEXTS_A_LEAP = 16
    BYTES_A_DISTINCT_TERM = 48  # in prose; the table grows if there are more

cdef uint32_t NO_TERM = 0xFFFFFFFF


cdef inline size_t varint_bytes(uint32_t number) noexcept nogil:
    return 1 + (number >= 1 << 7) + (number >= 1 << 14) + (number >= 1 << 21) + (number >= 1 << 28)


cdef inline uint8_t* put_varint(uint8_t* at, uint32_t number) noexcept nogil:
    while number >= 0x80:
        at[0] = number & 0x7F | 0x80
        at, number = at + 1, number >> 7
    at[0] = number
    return at + 1


cdef inline uint32_t take_varint(const uint8_t** at) noexcept nogil:
    cdef uint32_t number = 0, shift = 0
    cdef uint8_t byte = 0x80
    while byte & 0x80:
        byte = at[0][0]
        number |= <uint32_t>(byte & 0x7F) << shift
        at[0], shift = at[0] + 1, shift + 7
    return number


cdef struct Tally:
    uint32_t last_place
    uint32_t places_bytes
    uint32_t offset  # at first the term's bucket, and then where its next place is written


cdef struct Entry:
    const uint8_t* term
    size_t term_bytes
    const uint8_t* places
    const uint8_t* end


cdef inline Entry entry_at(const uint8_t* at) noexcept nogil:
    cdef Entry entry
    entry.term_bytes = take_varint(&at)
    entry.term = at
    at += entry.term_bytes
    cdef size_t places_bytes = take_varint(&at)
    entry.places, entry.end = at, at + places_bytes
    return entry


@cython.final
cdef class Segment:
    cdef Buffer _entries, _bucket_starts, _text_ends
    cdef size_t _buckets

    def __cinit__(self, list texts not None):
        cdef Buffer text = Buffer(), numbers = Buffer(), edges = Buffer(), tallies = Buffer()
        self._entries, self._bucket_starts, self._text_ends = Buffer(), Buffer(), Buffer()
        load_texts(texts, text, self._text_ends)
        cdef Numbering terms = Numbering(text.size // BYTES_A_DISTINCT_TERM)
        with nogil:
            self._number_terms(text.data, terms, numbers, edges)
            measure_places(numbers, <Tally*>tallies.zeros(terms.count * sizeof(Tally)))
            self._lay_out_entries(terms, <Tally*>tallies.data)
            self._write_places(numbers, <Tally*>tallies.data)

    def __len__(self):
        return self._text_ends.size // 4

    @property
    def size_bytes(self):
        return 400 + self._entries.capacity + self._bucket_starts.capacity + self._text_ends.capacity

    cdef int _number_terms(
        self, const uint8_t* text, Numbering terms, Buffer numbers, Buffer edges
    ) except -1 nogil:
        """List the number of the term at each place, and turn `_text_ends` into places."""
        cdef uint32_t* ends = <uint32_t*>self._text_ends.data
        cdef size_t index, nth, count, start = 0
        cdef uint32_t* listed
        cdef uint32_t* at
        for index in range(self._text_ends.size // 4):
            count = list_edges(text, start, ends[index], edges)
            at, listed = <uint32_t*>edges.data, <uint32_t*>numbers.grow(4 * count + 4)
            for nth in range(count):
                listed[nth] = terms.announce(text + at[2 * nth], at[2 * nth + 1] - at[2 * nth])
            for nth in range(count):
                listed[nth] = terms.number(
                    text + at[2 * nth], at[2 * nth + 1] - at[2 * nth], listed[nth]
                )
            listed[count] = NO_TERM
            start, ends[index] = ends[index] + 1, numbers.size // 4 - 1
        return 0

    cdef int _lay_out_entries(self, Numbering terms, Tally* tallies) except -1 nogil:
        """Write all of each entry but its places."""
        self._buckets = 1 + terms.count // TERMS_A_BUCKET
        cdef uint32_t* starts = <uint32_t*>self._bucket_starts.zeros(4 * (self._buckets + 1))
        cdef size_t bucket, total_bytes = 0
        cdef uint32_t number, size
        cdef uint8_t* at
        for number in range(terms.count):
            tallies[number].offset = self._bucket_of(terms.string(number), terms.size(number))
            size = entry_bytes(terms.size(number), tallies[number].places_bytes)
            starts[tallies[number].offset] += size
            total_bytes += size
        self._entries.grow(total_bytes)
        for bucket in range(self._buckets):  # each bucket's end, from which it is filled backwards
            starts[bucket + 1] += starts[bucket]
        for number in range(terms.count):
            bucket, size = tallies[number].offset, terms.size(number)
            starts[bucket] -= entry_bytes(size, tallies[number].places_bytes)
            at = put_varint(self._entries.data + starts[bucket], size)
            memcpy(at, terms.string(number), size)
            at = put_varint(at + size, tallies[number].places_bytes)
            tallies[number].last_place, tallies[number].offset = 0, at - self._entries.data
        return 0

    cdef void _write_places(self, Buffer numbers, Tally* tallies) noexcept nogil:
        cdef uint8_t* entries = self._entries.data
        cdef uint32_t place, number
        cdef Tally* tally
        for place in range(numbers.size // 4):
            number = (<uint32_t*>numbers.data)[place]
            if number != NO_TERM:
                tally = tallies + number
                tally.offset = put_varint(entries + tally.offset, place - tally.last_place) - entries
                tally.last_place = place

    cdef inline size_t _bucket_of(self, const uint8_t* term, size_t size) noexcept nogil:
        return <uint64_t>hash_of(term, size) * self._buckets >> 32

    cdef Entry _entry_of(self, const uint8_t* term, size_t size) noexcept nogil:
        """A term that does not occur has an entry with no places."""
        cdef uint32_t* bucket = <uint32_t*>self._bucket_starts.data + self._bucket_of(term, size)
        cdef const uint8_t* at = self._entries.data + bucket[0]
        cdef Entry entry
        while at < self._entries.data + bucket[1]:
            entry = entry_at(at)
            if entry.term_bytes == size and memcmp(entry.term, term, size) == 0:
                return entry
            at = entry.end
        return Entry(at, 0, at, at)

    cdef int count_phrase(
        self, const uint8_t* text, const uint32_t* ends, size_t terms, Buffer places,
        uint32_t first, Buffer counts,
    ) except -1 nogil:
        """The phrase's terms are in `text`, as `load_texts` leaves them. It may have only one."""
        cdef size_t index, text_start
        places.size = 0
        list_places(self._entry_of(text, ends[0]), places)
        for index in range(1, terms):
            if places.size:
                text_start = ends[index - 1] + 1
                keep_followers(self._entry_of(text + text_start, ends[index] - text_start), places)
        return self._count_by_text(places, first, counts)

    cdef int count_prefix(
        self, const uint8_t* prefix, size_t size, Buffer places, uint32_t first, Buffer counts
    ) except -1 nogil:
        cdef const uint8_t* at = self._entries.data
        cdef Entry entry
        places.size = 0
        while at < self._entries.data + self._entries.size:
            entry = entry_at(at)
            if entry.term_bytes >= size and memcmp(entry.term, prefix, size) == 0:
                list_places(entry, places)
            at = entry.end
        if places.size:
            qsort(places.data, places.size // 4, 4, compare_places)
        return self._count_by_text(places, first, counts)

    cdef int _count_by_text(self, Buffer places, uint32_t first, Buffer counts) except -1 nogil:
        """For each text with one of the ascending places, add its number and how many it has."""
        cdef const uint32_t* ends = <uint32_t*>self._text_ends.data
        cdef const uint32_t* listed = <uint32_t*>places.data
        cdef size_t start, index = 0, text = 0, texts = self._text_ends.size // 4
        while index < places.size // 4:
            while text + TEXTS_A_LEAP < texts and ends[text + TEXTS_A_LEAP] < listed[index]:
                text += TEXTS_A_LEAP
            while ends[text] < listed[index]:
                text += 1
            start = index
            while index < places.size // 4 and listed[index] <= ends[text]:
                index += 1
            counts.add_number(first + text)
            counts.add_number(index - start)
        return 0


cdef int compare_places(const void* one, const void* other) noexcept nogil:
    cdef uint32_t left = (<uint32_t*>one)[0], right = (<uint32_t*>other)[0]
    return (left > right) - (left < right)


cdef int64_t list_edges(const uint8_t* text, size_t start, size_t end, Buffer edges) except -1 nogil:
    """List where each term starts and ends, and return their number. `end` is at a space.

    The loop has no branch, since a processor cannot predict where a word will end.
    """
    cdef size_t at, count = 0, is_in_term, was_in_term = 0
    edges.size = 0
    cdef uint32_t* listed = <uint32_t*>edges.grow(4 * (end - start + 2))
    for at in range(start, end + 1):
        is_in_term = text[at] != SPACE
        listed[count] = at
        count += is_in_term ^ was_in_term
        was_in_term = is_in_term
    return count // 2


cdef void measure_places(Buffer numbers, Tally* tallies) noexcept nogil:
    cdef uint32_t place, number
    for place in range(numbers.size // 4):
        number = (<uint32_t*>numbers.data)[place]
        if number != NO_TERM:
            tallies[number].places_bytes += varint_bytes(place - tallies[number].last_place)
            tallies[number].last_place = place


cdef inline size_t entry_bytes(uint32_t term_bytes, uint32_t places_bytes) noexcept nogil:
    return varint_bytes(term_bytes) + term_bytes + varint_bytes(places_bytes) + places_bytes


cdef int list_places(Entry entry, Buffer places) except -1 nogil:
    cdef uint32_t place = 0
    while entry.places < entry.end:
        place += take_varint(&entry.places)
        places.add_number(place)
    return 0


cdef void keep_followers(Entry entry, Buffer places) noexcept nogil:
    """Replace `places` with those of the entry's that come straight after one of them."""
    cdef uint32_t* listed = <uint32_t*>places.data
    cdef size_t index = 0, kept = 0, count = places.size // 4
    cdef uint32_t place = 0
    while entry.places < entry.end and index < count:
        place += take_varint(&entry.places)
        while index < count and listed[index] + 1 < place:
            index += 1
        if index < count and listed[index] + 1 == place:
            listed[kept] = place
            index, kept = index + 1, kept + 1
    places.size = 4 * kept


def count_in(list segments not None, tuple terms not None, bint is_prefix):
    cdef Buffer text = Buffer(), ends = Buffer(), places = Buffer(), counts = Buffer()
    cdef Segment segment
    cdef size_t first = 0, count = len(terms)
    if count == 0 or is_prefix and count > 1:
        raise ValueError("A phrase has one term or more, and a prefix has one.")
    load_texts(list(terms), text, ends)
    for each in tuple(segments):
        segment = <Segment?>each
        if is_prefix:
            with nogil:  # it reads every entry
                segment.count_prefix(text.data, text.size - 1, places, first, counts)
        elif count > 1:
            with nogil:
                segment.count_phrase(text.data, <uint32_t*>ends.data, count, places, first, counts)
        else:  # too quick to be worth waiting for the GIL afterwards
            segment.count_phrase(text.data, <uint32_t*>ends.data, 1, places, first, counts)
        first += len(segment)
    return counts.as_bytes()
