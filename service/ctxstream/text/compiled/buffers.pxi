# Growing memory, and a hash table of byte strings. Neither needs the GIL.

import os

cdef enum:
    SPACE = 32
    PADDING = 16  # what may be read or written past the end of a buffer's data

cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #define SPARE_BYTES(size) 0  /* spare room would hide an overrun */
    #else
    #define SPARE_BYTES(size) ((size) / 2 + 240)
    #endif

    #ifdef __GNUC__
    #define prefetch __builtin_prefetch
    #else
    #define prefetch(address) ((void)0)
    #endif
    """
    void prefetch(const void* address) nogil
    size_t SPARE_BYTES(size_t size) nogil

cdef size_t MAX_BUFFER_BYTES = 0x7FFFFFFF  # so that an offset fits 32 bits


@cython.final
cdef class Buffer:
    cdef uint8_t* data
    cdef size_t size, capacity

    def __dealloc__(self):
        free(self.data)

    cdef inline uint8_t* grow(self, size_t count) except NULL nogil:
        """Add `count` bytes, which the caller must fill, and return the first."""
        if count + PADDING > self.capacity - self.size:
            self._enlarge(count)
        self.size += count
        return self.data + self.size - count

    cdef int _enlarge(self, size_t count) except -1 nogil:
        cdef size_t capacity = self.size + count + PADDING + SPARE_BYTES(self.size)
        cdef void* data = NULL
        if count < MAX_BUFFER_BYTES - self.size:
            data = realloc(self.data, capacity)
        if data == NULL:
            raise MemoryError
        self.data, self.capacity = <uint8_t*>data, capacity
        return 0

    cdef uint8_t* zeros(self, size_t count) except NULL nogil:
        """Replace the contents with `count` zero bytes."""
        self.size = 0
        return <uint8_t*>memset(self.grow(count), 0, count)

    cdef inline int add(self, const uint8_t* source, size_t count) except -1 nogil:
        """`source` must lie in another `Buffer`, since its padding may be read."""
        if count <= PADDING:
            memcpy(self.grow(count), source, PADDING)  # a fixed size compiles to one instruction
        else:
            memcpy(self.grow(count), source, count)
        return 0

    cdef inline int add_number(self, uint32_t number) except -1 nogil:
        (<uint32_t*>self.grow(4))[0] = number
        return 0

    cdef int add_bytes(self, bytes source) except -1:
        memcpy(self.grow(len(source)), <const char*>source, len(source))
        return 0

    cdef bytes as_bytes(self):
        return PyBytes_FromStringAndSize(<char*>self.data, self.size)


cdef int load_texts(list texts, Buffer text, Buffer ends) except -1:
    """Copy the texts into one buffer, with a space after each. `ends` gets those spaces' places."""
    text.size = ends.size = 0
    for each in texts:
        text.add_bytes(<bytes?>each)
        ends.add_number(text.size)
        text.grow(1)[0] = SPACE
    return 0


# Random, so that no text can be made whose words all want the same slot.
cdef uint64_t MIXER = int.from_bytes(os.urandom(8), "little") | 0x8000000000000001
cdef uint64_t HEAD_MASKS[9]
for _count in range(9):
    HEAD_MASKS[_count] = memoryview(b"\xff" * _count + b"\0" * (8 - _count)).cast("Q")[0]


cdef inline uint64_t head_of(const uint8_t* string, size_t size) noexcept nogil:
    """The first 8 bytes of a string in a `Buffer`, filled up with zeros."""
    cdef uint64_t head
    memcpy(&head, string, 8)
    return head & HEAD_MASKS[size if size < 8 else 8]


cdef inline uint32_t hash_of(const uint8_t* string, size_t size) noexcept nogil:
    cdef uint64_t mixed = size
    while True:
        mixed = (mixed + head_of(string, size)) * MIXER
        mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL
        if size <= 8:
            return mixed >> 32
        string, size = string + 8, size - 8


cdef struct Slot:
    uint64_t head
    uint32_t size
    uint32_t number_plus_one  # 0 in a free slot


@cython.final
cdef class Numbering:
    """Numbers distinct byte strings from 0, in the order that it first sees them."""

    cdef Buffer _text, _starts, _slots
    cdef size_t _mask
    cdef uint32_t count

    def __cinit__(self, size_t expected=0):
        cdef size_t slots = 64
        while slots < 2 * expected:
            slots *= 2
        self._text, self._starts, self._slots = Buffer(), Buffer(), Buffer()
        self._text.grow(0)
        self._starts.add_number(0)
        self._make_slots(slots)

    cdef inline const uint8_t* string(self, uint32_t number) noexcept nogil:
        return self._text.data + (<uint32_t*>self._starts.data)[number]

    cdef inline uint32_t size(self, uint32_t number) noexcept nogil:
        return self.string(number + 1) - self.string(number)

    cdef size_t size_bytes(self) noexcept nogil:
        return self._text.capacity + self._starts.capacity + self._slots.capacity

    cdef inline uint32_t announce(self, const uint8_t* string, size_t size) noexcept nogil:
        """The hash of a string in a `Buffer`. Its slot is then on the way to the processor."""
        cdef uint32_t hashed = hash_of(string, size)
        prefetch(<Slot*>self._slots.data + (hashed & self._mask))
        return hashed

    cdef inline int64_t number(
        self, const uint8_t* string, size_t size, uint32_t hashed
    ) except -1 nogil:
        cdef Slot* slot = self._slot(string, size, hashed)
        if slot.number_plus_one:
            return slot.number_plus_one - 1
        return self._add(slot, string, size)

    cdef inline int64_t find(
        self, const uint8_t* string, size_t size, uint32_t hashed
    ) noexcept nogil:
        """The string's number, or -1 if it has none."""
        return <int64_t>self._slot(string, size, hashed).number_plus_one - 1

    cdef int64_t _add(self, Slot* slot, const uint8_t* string, size_t size) except -1 nogil:
        self._text.add(string, size)
        self._starts.add_number(self._text.size)
        self.count += 1
        slot[0] = Slot(head_of(string, size), size, self.count)
        if self.count > self._mask - self._mask // 3:
            self._make_slots(2 * (self._mask + 1))
        return self.count - 1

    cdef inline Slot* _slot(self, const uint8_t* string, size_t size, size_t index) noexcept nogil:
        """The slot that has the string, or else the free one that should get it."""
        cdef uint64_t head = head_of(string, size)
        cdef Slot* slot
        while True:
            slot = <Slot*>self._slots.data + (index & self._mask)
            if not slot.number_plus_one:
                return slot
            if slot.head == head and slot.size == size:
                if size <= 8 or memcmp(self.string(slot.number_plus_one - 1), string, size) == 0:
                    return slot
            index += 1

    cdef int _make_slots(self, size_t slots) except -1 nogil:
        cdef uint32_t number, size
        cdef const uint8_t* string
        self._slots.zeros(slots * sizeof(Slot))
        self._mask = slots - 1
        for number in range(self.count):
            string, size = self.string(number), self.size(number)
            slot = self._slot(string, size, hash_of(string, size))
            slot[0] = Slot(head_of(string, size), size, number + 1)
        return 0
