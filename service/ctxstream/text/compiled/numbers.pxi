# The rules of numbers.py, for timestamps and thousands, in one pass over a text.

from ctxstream.text import numbers

cdef uint8_t DIVIDER = numbers.DIVIDER[0], SPELLING_MARK = ord(numbers.SPELLING_MARK)
cdef size_t MAX_GROUPS = numbers.MAX_GROUPS, MAX_FRACTION_DIGITS = numbers.MAX_FRACTION_DIGITS


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - 48) < 10


cdef inline size_t count_digits(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef const uint8_t* start = at
    while at < end and is_digit(at[0]):
        at += 1
    return at - start


# These take eight bytes at once, and give `FLAG` for each that passes and 0 for the others.

cdef extern from *:
    const uint64_t ONES "0x0101010101010101ULL"

cdef enum:
    FLAG = 0x80


cdef inline uint64_t below(uint64_t eight, uint8_t limit) noexcept nogil:
    return ~((eight & ONES * 0x7F) + ONES * (FLAG - limit) | eight) & ONES * FLAG


cdef inline uint64_t equal(uint64_t eight, uint8_t byte) noexcept nogil:
    return below(eight ^ ONES * byte, 1)


cdef inline uint64_t eight_at(const uint8_t* at) noexcept nogil:
    cdef uint64_t eight
    memcpy(&eight, at, 8)
    return eight


cdef inline uint64_t digits_at(const uint8_t* at) noexcept nogil:
    return below(eight_at(at) ^ ONES * 48, 10)


cdef void flag_number_ends(const uint8_t* text, size_t size, uint8_t* flags) noexcept nogil:
    """Flag each digit that a timestamp's letter, or a separator and two digits, follow."""
    cdef size_t at
    cdef uint64_t found, after, letters, separators
    for at in range(0, size, 8):
        found = digits_at(text + at)
        if found:
            after = eight_at(text + at + 1)
            letters = equal(after | ONES * 0x20, b"t") | equal(after | ONES * 0x20, b"z")
            separators = equal(after, b",") | equal(after, b"_") | equal(after, b"'")
            separators |= equal(after, b".") | equal(after, SPACE)
            found &= letters | separators & digits_at(text + at + 2) & digits_at(text + at + 3)
        memcpy(flags + at, &found, 8)


cdef int read_numbers(uint8_t* text, size_t size, Buffer scratch, Buffer grouped) except -1 nogil:
    """Divide the timestamps of a text in a `Buffer`, and add its grouped numbers' terms."""
    cdef const uint8_t* grouped_end = text
    cdef const uint8_t* flag
    cdef size_t start, end = 0
    cdef uint8_t before
    scratch.size = 0
    cdef uint8_t* flags = scratch.grow(size)
    flag_number_ends(text, size, flags)
    while True:
        flag = <uint8_t*>memchr(flags + end, FLAG, size - end)
        if flag == NULL:
            return 0
        start = end = flag - flags + 1
        while start and is_digit(text[start - 1]):
            start -= 1
        before = text[start - 1] if start else 0
        if KINDS[text[end]] == LETTER:
            if is_timestamp_letter(text + end, text + size, end - start, before):
                text[end] = DIVIDER
        elif end - start <= 3 and text[start] != b"0" and text + start >= grouped_end:
            if not (before == text[end] and start >= 2 and is_digit(text[start - 2])):
                grouped_end = add_if_grouped(text + start, text + end, text + size, grouped)


cdef inline bint is_timestamp_letter(
    const uint8_t* at, const uint8_t* end, size_t digits, uint8_t before
) noexcept nogil:
    """`before` is the byte before the digits that precede the letter."""
    if at[0] | 0x20 == b"z":
        return digits >= 2 and before in b"-:.,Tt|" and not KINDS[at[1]] & ALPHANUMERIC
    if end - at < 3 or not (is_digit(at[1]) and is_digit(at[2])):
        return False
    return digits == 8 or (digits == 2 and (before == b"-" or at[3] == b":"))


cdef const uint8_t* add_if_grouped(
    const uint8_t* start, const uint8_t* at, const uint8_t* end, Buffer grouped
) except NULL nogil:
    """`at` is the first separator. Returns the number's end, or `start` if it is none."""
    cdef uint8_t separator = at[0]
    cdef size_t digits = 0, groups = 0, of_two = 0, of_three = 0
    while at < end and at[0] == separator and count_digits(at + 1, end):
        digits, groups = count_digits(at + 1, end), groups + 1
        if groups > MAX_GROUPS or not 2 <= digits <= 3:
            return start
        of_two, of_three, at = of_two + (digits == 2), of_three + (digits == 3), at + 1 + digits
    if digits != 3 or (of_two and (separator != b"," or of_three > 1)):
        return start
    if groups == 1 and separator in b" .":
        if not (separator == b"." and at[0] == b"," and count_digits(at + 1, end) == 2):
            return start
    add_without(separator, start, at, grouped)
    digits = count_digits(at + 1, end) if at[0] == b"." else 0
    if 0 < digits <= MAX_FRACTION_DIGITS:
        add_without(separator, start, at + 1 + digits, grouped)
    return at


cdef int add_without(
    uint8_t separator, const uint8_t* at, const uint8_t* end, Buffer terms
) except -1 nogil:
    terms.grow(1)[0] = SPACE
    while at < end:
        if at[0] != separator:
            terms.grow(1)[0] = at[0]
        at += 1
    terms.grow(1)[0] = SPELLING_MARK
    return 0
