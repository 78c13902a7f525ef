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


cdef inline uint8_t* next_digit(uint8_t* at, const uint8_t* end) noexcept nogil:
    """Skips eight bytes at a time, since most text has few digits. It may return past `end`."""
    cdef uint64_t eight, ones = 0x0101010101010101
    while at < end:
        memcpy(&eight, at, 8)
        eight ^= ones * 48  # a digit is now a byte below 10
        if (eight - ones * 10) & ~eight & ones * 128:
            while not is_digit(at[0]):
                at += 1
            break
        at += 8
    return at


cdef int read_numbers(uint8_t* start, uint8_t* end, Buffer grouped) except -1 nogil:
    """Divide the timestamps of a text in a `Buffer`, and add its grouped numbers' terms."""
    cdef uint8_t* at = next_digit(start, end)
    cdef const uint8_t* grouped_end = start
    cdef size_t digits
    cdef uint8_t before, after
    while at < end:
        digits = count_digits(at, end)
        before, after = (at - 1)[0] if at > start else 0, at[digits]
        if after | 0x20 == b"t" or after | 0x20 == b"z":
            if is_timestamp_letter(at + digits, end, digits, before):
                at[digits] = DIVIDER
        elif digits <= 3 and at[0] != b"0" and at >= grouped_end and after in b",_' .":
            if not (before == after and at - start >= 2 and is_digit((at - 2)[0])):
                grouped_end = add_if_grouped(at, at + digits, end, grouped)
        at = next_digit(at + digits, end)
    return 0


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
