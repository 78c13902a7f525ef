# The shapes of a log's entries. lines/patterns/masking.py states the rules, in Python.

cdef enum:
    VALUE_MARK = 0
    CUT_MARK = 1
    ESCAPE = 27
    MAX_SHAPE_BYTES = 1024
    MAX_SHAPE_WORD_BYTES = 120
    MAX_REMEMBERED_VALUES = 64
    MAX_VALUES_IN_A_ROW = 8

cdef enum:  # what a byte can be
    IS_LETTER = 1
    IS_DIGIT = 2
    IS_NOT_HEX = 4
    IS_CONNECTOR = 8
    IS_IN_PATH = 16
    IS_IN_TYPE = 32

cdef uint8_t ROLES[256]
for _byte in range(256):
    _is_ascii_letter = bytes([_byte]).isalnum() or _byte == ord("_")
    ROLES[_byte] = (
        IS_LETTER * (_is_ascii_letter or 0x80 <= _byte < 0xE0)
        | IS_DIGIT * (_byte in b"0123456789")
        | IS_NOT_HEX * (_byte not in b"abcdefABCDEF")
        | IS_CONNECTOR * (_byte in b"-./\\@$+~#%")
        | IS_IN_PATH * (SPACE < _byte < 0xE0 and _byte not in b"\"'<>()[]{},;|?")
        | IS_IN_TYPE * (_is_ascii_letter or _byte in b".$")
    )

cdef const char* CALENDAR = b"JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun"


cdef struct Value:
    const uint8_t* start
    const uint8_t* end


cdef struct Remembered:
    uint64_t unvaried  # a bit for each value
    uint32_t offset  # of its first values, each after a byte that gives its size
    uint32_t count


cdef inline bint are_digits(const uint8_t* at, size_t count) noexcept nogil:
    cdef size_t index
    for index in range(count):
        if not ROLES[at[index]] & IS_DIGIT:
            return False
    return True


cdef inline const uint8_t* after_colour(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The end of the terminal's colour code that starts here, or NULL."""
    if at[0] != ESCAPE or end - at < 3 or at[1] != c'[':
        return NULL
    at += 2
    while at < end and (ROLES[at[0]] & IS_DIGIT or at[0] == c';'):
        at += 1
    return at + 1 if at < end and at[0] == c'm' else NULL


cdef inline bint starts_path(const uint8_t* at, const uint8_t* end) noexcept nogil:
    if (at[0] != c'/' and at[0] != c'\\') or at + 1 == end:
        return False
    return ROLES[at[1]] & IS_LETTER or at[1] == c'.' or at[1] == c'/' or at[1] == c'\\'


cdef inline bint is_value(
    Value word, uint8_t roles, bint is_joined, const uint8_t* line, const uint8_t* end
) noexcept nogil:
    """`roles` are those of all the word's bytes."""
    cdef size_t index, size = word.end - word.start
    if roles & IS_DIGIT:
        return not (
            size == 3
            and word.start - line >= 10
            and memcmp(word.start - 2, b'" ', 2) == 0
            and memcmp(word.start - 10, b"HTTP/", 5) == 0
            and are_digits(word.start, 3)
        )
    if size == 3 and word.start[0] < c'a' and word.start[1] >= c'a':
        for index in range(19):
            if memcmp(word.start, CALENDAR + 3 * index, 3) == 0:
                return True
    if not roles & IS_NOT_HEX:
        if size == 2 and end - word.end >= 4 and word.end[0] == c':' and word.end[3] == c':':
            return True
        return size >= 8 or (is_joined and size <= 4)
    return size > MAX_SHAPE_WORD_BYTES


cdef Value exception_type(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The first line's name that is an exception's, with the line feed before it. `at` is one."""
    cdef const uint8_t* stop
    while at != NULL and at < end:
        stop = at + 1
        while stop < end and ROLES[stop[0]] & IS_IN_TYPE:
            stop += 1
        if (
            stop - at <= MAX_SHAPE_WORD_BYTES + 1
            and (stop == end or stop[0] == c':' or stop[0] == c'\r' or stop[0] == c'\n')
            and (
                (stop - at > 5 and memcmp(stop - 5, b"Error", 5) == 0)
                or (stop - at > 9 and memcmp(stop - 9, b"Exception", 9) == 0)
            )
        ):
            return Value(at, stop)
        at = <const uint8_t*>memchr(stop, c'\n', end - stop)
    return Value(end, end)


@cython.final
cdef class ShapeTable:
    cdef Numbering _shapes, _vocabulary
    cdef Buffer _remembered, _first_values
    cdef size_t _size_bytes
    # Of the entry in hand. A space, a cut and an exception's type may pass the bound.
    cdef uint8_t _shape[MAX_SHAPE_BYTES + MAX_SHAPE_WORD_BYTES + 3 + PADDING]
    cdef Value _values[MAX_SHAPE_BYTES]
    cdef size_t _value_count
    cdef Buffer _word

    def __cinit__(self):
        self._shapes, self._vocabulary = Numbering(), Numbering()
        self._remembered, self._first_values, self._word = Buffer(), Buffer(), Buffer()
        self._first_values.grow(0)

    def __len__(self):
        return self._shapes.count

    def row(self, uint32_t number):
        if number >= self._shapes.count:
            raise IndexError(number)
        cdef Remembered known = (<Remembered*>self._remembered.data)[number]
        cdef const uint8_t* at = self._first_values.data + known.offset
        cdef size_t index
        values = []
        for index in range(known.count):
            values.append(at[1 : 1 + at[0]] if known.unvaried >> index & 1 else None)
            at += 1 + at[0]
        return self._shapes.string(number)[: self._shapes.size(number)], values

    def set_vocabulary(self, words):
        self._vocabulary = Numbering()
        for word in words:
            self._word.size = 0
            self._word.add_bytes(<bytes?>word)
            self._vocabulary.number(
                self._word.data, self._word.size, hash_of(self._word.data, self._word.size)
            )

    def number(
        self,
        bytes text not None,
        bytes spans not None,
        size_t max_words,
        bint masks_unknown,
        size_t max_shapes,
        size_t max_bytes,
    ):
        cdef const uint8_t* data = text
        cdef const char* places = spans
        cdef int64_t text_bytes = len(text)
        cdef size_t index, size, count = len(spans) // 16
        cdef int64_t[2] span
        cdef Buffer result = Buffer()
        cdef int64_t* numbers = <int64_t*>result.grow(8 * count)
        with nogil:
            for index in range(count):
                memcpy(span, places + 16 * index, 16)
                if not 0 <= span[0] <= span[1] <= text_bytes:
                    raise ValueError("An entry lies outside its text.")
                size = self._mask(data + span[0], data + span[1], max_words, masks_unknown)
                numbers[index] = self._enter(size, max_shapes, max_bytes)
        return result.as_bytes()

    cdef int64_t _enter(self, size_t size, size_t max_shapes, size_t max_bytes) except -2 nogil:
        cdef uint32_t hashed = hash_of(self._shape, size)
        cdef int64_t number = self._shapes.find(self._shape, size, hashed)
        if number >= 0:
            self._compare_values(<Remembered*>self._remembered.data + number)
        elif self._shapes.count < max_shapes and self._size_bytes < max_bytes:
            self._remember_values()
            number = self._shapes.number(self._shape, size, hashed)
            self._size_bytes += size
        return number

    cdef int _remember_values(self) except -1 nogil:
        cdef size_t index, size, count = min(self._value_count, <size_t>MAX_REMEMBERED_VALUES)
        cdef Remembered known = Remembered(0, self._first_values.size, count)
        for index in range(count):
            size = self._values[index].end - self._values[index].start
            if size <= MAX_SHAPE_WORD_BYTES:
                known.unvaried |= <uint64_t>1 << index
            else:
                size = 0
            self._first_values.grow(1)[0] = size
            memcpy(self._first_values.grow(size), self._values[index].start, size)
        (<Remembered*>self._remembered.grow(sizeof(Remembered)))[0] = known
        return 0

    cdef inline void _compare_values(self, Remembered* known) noexcept nogil:
        cdef const uint8_t* at = self._first_values.data + known.offset
        cdef size_t index
        cdef Value value
        for index in range(known.count):
            if known.unvaried >> index & 1:
                value = self._values[index]
                if value.end - value.start != at[0] or memcmp(value.start, at + 1, at[0]) != 0:
                    known.unvaried ^= <uint64_t>1 << index
            at += 1 + at[0]

    cdef int _is_unknown(self, Value word) except -1 nogil:
        cdef size_t size = word.end - word.start
        self._word.size = 0
        memcpy(self._word.grow(size), word.start, size)
        return self._vocabulary.find(self._word.data, size, hash_of(self._word.data, size)) < 0

    cdef int64_t _mask(
        self, const uint8_t* line, const uint8_t* entry_end, size_t max_words, bint masks_unknown
    ) except -1 nogil:
        """Fill `_shape` and `_values`, and return the shape's size."""
        cdef const uint8_t* end = <const uint8_t*>memchr(line, c'\n', entry_end - line)
        cdef const uint8_t* at = line
        cdef const uint8_t* stop
        cdef uint8_t* shape = self._shape
        cdef Value* values = self._values
        cdef size_t size = 0, count = 0, words = 0, in_a_row = 0, after_value = 0, taken
        cdef uint8_t byte, roles
        cdef bint is_joined, varies
        cdef Value token
        if end == NULL:
            end = entry_end
        if max_words and end - at > 5 and at[5] == SPACE and are_digits(at + 1, 4):
            if memchr(b"IWEF", at[0], 4) != NULL:
                shape[0], size, at = at[0], 1, at + 1

        while at < end:
            byte = at[0]
            if byte <= SPACE:
                stop = after_colour(at, end)
                if stop == NULL and size and shape[size - 1] != SPACE:
                    shape[size] = SPACE
                    size += 1
                at = at + 1 if stop == NULL else stop
                continue
            if words >= max_words or size >= MAX_SHAPE_BYTES:
                shape[size] = CUT_MARK
                size += 1
                break

            token.start, roles = at, ROLES[byte]
            is_joined = in_a_row and at == values[count - 1].end + 1 and (at - 1)[0] in b":,"
            at += 1
            if roles & IS_LETTER or (byte == c'-' and at < end and ROLES[at[0]] & IS_DIGIT):
                while True:
                    while at < end and ROLES[at[0]] & IS_LETTER:
                        roles |= ROLES[at[0]]
                        at += 1
                    if end - at < 2 or not ROLES[at[0]] & IS_CONNECTOR:
                        break
                    if not ROLES[at[1]] & IS_LETTER:
                        break
                    roles |= IS_NOT_HEX
                    at += 1
                token.end = at
                varies = is_value(token, roles, is_joined, line, end)
            elif byte >= 0xE0:
                while at < end and (at[0] >= 0xE0 or 0x80 <= at[0] < 0xC0):
                    at += 1
                token.end, varies = at, False
            elif starts_path(token.start, end):
                while at < end and ROLES[at[0]] & IS_IN_PATH:
                    at += 1
                if at < end and at[0] == c'?':
                    while at < end and at[0] > SPACE and at[0] != c'"':
                        at += 1
                token.end, varies = at, True
            else:
                shape[size] = byte
                size += 1
                continue

            if not varies and not (masks_unknown and self._is_unknown(token)):
                taken = min(<size_t>(at - token.start), MAX_SHAPE_BYTES - size)
                if taken <= PADDING and entry_end - token.start >= PADDING:
                    memcpy(shape + size, token.start, PADDING)
                else:
                    memcpy(shape + size, token.start, taken)
                size, words, in_a_row = size + taken, words + 1, 0
            elif is_joined or in_a_row == MAX_VALUES_IN_A_ROW:
                values[count - 1].end, size = at, after_value
            else:
                values[count], shape[size] = token, VALUE_MARK
                size += 1
                count, in_a_row, after_value = count + 1, in_a_row + 1, size

        self._value_count = count
        if size and shape[size - 1] == SPACE:
            size -= 1
        if max_words:
            token = exception_type(end, entry_end)
            memcpy(shape + size, token.start, token.end - token.start)
            size += token.end - token.start
        return size
