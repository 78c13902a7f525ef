# From texts to their terms. analysis.py explains the words used here.
#
# The first pass cuts the texts into spans, and numbers the tokens. Python's rules are then asked for
# the terms of the tokens that are new. The second pass writes out the terms. Neither holds the GIL.

from threading import Lock

from ctxstream.text import other_spellings, tokenizing, tokens, words

cdef enum:
    # The bits of a byte's kind. A separator has none.
    JOINER = 1
    OTHER = 2
    DIGIT = 4
    HEX_LETTER = 8
    LETTER = 16
    ALPHANUMERIC = DIGIT | HEX_LETTER | LETTER

    # What a span is, if it is not a numbered token.
    OWN_TERM = -1
    JOINED_PAIR = -2
    UNSPACED_RUN = -3
    TEXT_END = -4
    UNNUMBERED = -5
    NAME = -6
    SPELLING = -7

    SPANS_AHEAD = 8  # how early the memory that a span needs is asked for

    CODE_POINTS = 0x40000  # no script above this is unspaced

cdef size_t MAX_TERM_CHARS = words.MAX_TERM_CHARS, MAX_CONNECTOR_CHARS = words.MAX_CONNECTOR_CHARS
cdef size_t MAX_HEX_CHARS = words.MAX_HEX_CHARS, MIN_HASH_START = other_spellings.MIN_HASH_START
cdef uint8_t KINDS[256]
cdef uint8_t BINDING[256]
cdef uint8_t UNSPACED_BITS[CODE_POINTS >> 3]


cdef int fill_tables() except -1:
    cdef uint32_t code
    for kind, members in [
        (JOINER, tokenizing.JOINERS),
        (OTHER, tokenizing.OTHER_TOKEN_BYTES),
        (DIGIT, b"0123456789"),
        (HEX_LETTER, b"abcdef"),
        (LETTER, b"ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    ]:
        for code in members:
            KINDS[code] = kind
    for connector, binding in tokens.BINDING.items():
        BINDING[ord(connector)] = binding
    for first, last in words.UNSPACED_RANGES:
        assert last < CODE_POINTS
        for code in range(first, last + 1):
            UNSPACED_BITS[code >> 3] |= 1 << (code & 7)
    return 0


fill_tables()


cdef struct Edge:
    uint32_t at
    uint32_t kinds_before  # of all the bytes since the last separator


cdef struct Span:
    uint32_t start, end
    int what  # a token's number, or one of the negative values above
    uint32_t hashed


cdef struct Run:  # of a compound's words, with the same binding between all
    size_t start, pairs, last_pair_span
    uint8_t binding, kinds
    bint is_name  # so far: it holds more tightly than to the word before it


cdef struct Learned:
    uint32_t start, sequence_bytes, extras_bytes, length


cdef inline size_t unspaced_bytes(const uint8_t* at) noexcept nogil:
    """The size of the character at `at` if it is of an unspaced script, and else 0."""
    cdef uint32_t code
    cdef size_t size = 3
    if at[0] < 0xE0 or at[1] & 0xC0 != 0x80 or at[2] & 0xC0 != 0x80:
        return 0
    code = (at[0] & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
    if at[0] >= 0xF0:
        if at[3] & 0xC0 != 0x80:
            return 0
        code, size = code << 6 | at[3] & 0x3F, 4
    return size if code < CODE_POINTS and UNSPACED_BITS[code >> 3] >> (code & 7) & 1 else 0


cdef inline int add_term(Buffer terms, const uint8_t* term, size_t size) except -1 nogil:
    terms.grow(1)[0] = SPACE
    return terms.add(term, size)


cdef int add_in_lower_case(Buffer terms, const uint8_t* text, Span span) except -1 nogil:
    """With the mark, unless it is a joined pair."""
    cdef size_t index, size = span.end - span.start
    cdef uint8_t* term = terms.grow(1 + size)
    text += span.start
    term[0] = SPACE
    for index in range(size):
        term[1 + index] = text[index] | (0x20 if KINDS[text[index]] == LETTER else 0)
    if span.what != JOINED_PAIR:
        terms.grow(1)[0] = SPELLING_MARK
    return 0


cdef inline bint starts_version(const uint8_t* word, const uint8_t* end) noexcept nogil:
    if word[0] | 0x20 != b"v" or end[0] != b"." or not is_digit(end[1]):
        return False
    return 0 < count_digits(word + 1, end) == <size_t>(end - word - 1)


@cython.final
cdef class Scanner:
    """Threads may share it, and then take turns."""

    cdef object _rules, _lock
    cdef size_t _max_bytes
    cdef Numbering _tokens
    cdef Buffer _learned, _learned_terms  # by token number
    cdef Buffer _text, _text_ends, _edges, _spans
    cdef Buffer _terms, _extras, _joined_pairs, _unspaced_pairs, _results
    cdef Buffer _grouped_numbers  # of all the texts; a `TEXT_END` span is one text's part of them

    def __cinit__(self, rules, size_t max_bytes):
        self._rules, self._max_bytes, self._lock = rules, max_bytes, Lock()
        self._forget()

    def terms_of(self, list texts not None):
        cdef size_t index, start = 0
        cdef uint32_t* results
        found = []
        with self._lock:
            try:
                load_texts(texts, self._text, self._text_ends)
                with nogil:
                    self._cut()
                self._learn()
                with nogil:
                    self._write()
                results = <uint32_t*>self._results.data
                for index in range(0, self._results.size // 4, 2):
                    found.append((self._terms.data[start : results[index]], results[index + 1]))
                    start = results[index]
            except BaseException:
                self._forget()
                raise
            if self._size_bytes() > self._max_bytes:
                self._forget()
        return found

    cdef int _forget(self) except -1:
        self._tokens, self._learned, self._learned_terms = Numbering(), Buffer(), Buffer()
        self._text, self._text_ends, self._spans = Buffer(), Buffer(), Buffer()
        self._edges, self._terms, self._results = Buffer(), Buffer(), Buffer()
        self._extras, self._joined_pairs, self._unspaced_pairs = Buffer(), Buffer(), Buffer()
        self._grouped_numbers = Buffer()
        self._terms.grow(0)
        self._grouped_numbers.grow(0)
        self._learned_terms.grow(0)
        return 0

    cdef size_t _size_bytes(self) noexcept:
        cdef size_t table = self._learned.capacity + self._learned_terms.capacity
        cdef size_t scratch = self._edges.capacity + self._spans.capacity + self._terms.capacity
        return table + self._tokens.size_bytes() + scratch

    # The first pass. A space follows each text, so no loop over a token needs another bound.

    cdef int _cut(self) except -1 nogil:
        cdef uint8_t* text = self._text.data
        cdef size_t index, text_end, first_span, first_number, nth, at = 0
        cdef const Edge* edges
        self._spans.size = self._grouped_numbers.size = 0
        for index in range(self._text_ends.size // 4):
            text_end = (<uint32_t*>self._text_ends.data)[index]
            first_span, first_number = self._spans.size // sizeof(Span), self._grouped_numbers.size
            read_numbers(text + at, text_end - at, self._edges, self._grouped_numbers)
            for nth in range(0, <size_t>self._list_edges(text, at, text_end), 2):
                edges = <Edge*>self._edges.data + nth
                self._cut_between(text, edges[0].at, edges[1].at, edges[1].kinds_before)
            at = text_end + 1
            self._add_span(first_number, self._grouped_numbers.size, TEXT_END, 0)
            self._number_tokens(text, <Span*>self._spans.data + first_span)
        return 0

    cdef int64_t _list_edges(self, const uint8_t* text, size_t start, size_t end) except -1 nogil:
        """List the places where separators end and begin, in turn, and return their number.

        The loop has no branch, since a processor cannot predict where a word will end.
        """
        cdef size_t at, count = 0, is_inside, was_inside = 0
        cdef uint32_t kind, kinds = 0
        self._edges.size = 0
        cdef Edge* edges = <Edge*>self._edges.grow(sizeof(Edge) * (end - start + 2))
        for at in range(start, end + 1):
            kind = KINDS[text[at]]
            is_inside = kind != 0
            edges[count] = Edge(at, kinds)
            count += is_inside ^ was_inside
            kinds, was_inside = (kinds | kind) & -is_inside, is_inside
        return count

    cdef inline int _cut_between(
        self, const uint8_t* text, size_t start, size_t end, uint8_t kinds
    ) except -1 nogil:
        """Add the spans between two separators."""
        if kinds & OTHER:
            while start < end:
                start = self._cut_token(text, start)
            return 0
        if kinds & JOINER and end - start <= MAX_TERM_CHARS:
            return self._cut_compound(text, start, end)
        return self._add_token(text, start, end, kinds)

    cdef int _number_tokens(self, const uint8_t* text, Span* span) except -1 nogil:
        """A loop of its own, so that the table's slots are fetched while the text is being cut."""
        while span.what != TEXT_END:
            if span.what == UNNUMBERED:
                span.what = self._tokens.number(text + span.start, span.end - span.start, span.hashed)
            span += 1
        return 0

    cdef size_t _cut_token(self, const uint8_t* text, size_t start) except 0 nogil:
        """Add the spans of the token or the unspaced run at `start`, and return its end."""
        cdef size_t end = start
        cdef uint8_t kinds = 0
        while KINDS[text[end]] and not unspaced_bytes(text + end):
            kinds |= KINDS[text[end]]
            end += 1
        if end == start:
            while unspaced_bytes(text + end):
                end += unspaced_bytes(text + end)
            self._add_span(start, end, UNSPACED_RUN, 0)
        elif kinds & OTHER:
            self._add_token(text, start, end, kinds)
        else:
            self._cut_between(text, start, end, kinds)
        return end

    cdef int _cut_compound(self, const uint8_t* text, size_t at, size_t end) except -1 nogil:
        """Split a plain token: its words repeat far more often than whole paths or addresses."""
        cdef size_t start, word_span = 0, previous_start = 0, previous_end = 0
        cdef uint8_t kinds, binding, previous_kinds = 0
        cdef bint is_version, was_version = False
        cdef Run run = Run(0, 0, 0, 0, 0, False)
        while True:
            while at < end and KINDS[text[at]] == JOINER:
                at += 1
            if at == end:
                return self._end_run(run, previous_end)
            start, kinds = at, 0
            while KINDS[text[at]] & ALPHANUMERIC:
                kinds |= KINDS[text[at]]
                at += 1
            binding = BINDING[text[start - 1]] if previous_end and start == previous_end + 1 else 0
            is_version = kinds == LETTER | DIGIT and starts_version(text + start, text + at)
            if binding and text[start - 1] == b"-" and not (kinds | previous_kinds) & DIGIT:
                self._lengthen_token(text, word_span, at)  # the rules join its words
            else:
                word_span = self._spans.size // sizeof(Span)
                self._add_token(text, start + is_version, at, DIGIT if is_version else kinds)
            if is_version:
                self._add_span(start, at, SPELLING, 0)
            if binding < run.binding:
                self._end_run(run, previous_end)
            if binding != run.binding:
                run = Run(previous_start, 0, 0, binding, previous_kinds, binding > run.binding)
            if previous_end and start - previous_end <= MAX_CONNECTOR_CHARS:
                run.last_pair_span = self._spans.size // sizeof(Span)
                run.pairs, run.kinds = run.pairs + 1, run.kinds | kinds
                self._add_span(previous_start + was_version, at, JOINED_PAIR, 0)
            previous_start, previous_end, previous_kinds, was_version = start, at, kinds, is_version

    cdef inline int _end_run(self, Run run, size_t end) except -1 nogil:
        """Add the run as a name if it is one, by the rules of `tokens.runs_of`."""
        cdef Span* pair = <Span*>self._spans.data + run.last_pair_span
        if not run.is_name:
            return 0
        if run.pairs == 1 and pair.start == run.start:
            pair.what = NAME
        elif run.kinds & LETTER or (run.pairs == 2 and run.binding == BINDING[ord(".")]):
            self._add_span(run.start, end, NAME, 0)
        return 0

    cdef inline void _lengthen_token(
        self, const uint8_t* text, size_t index, size_t end
    ) noexcept nogil:
        cdef Span* span = <Span*>self._spans.data + index
        span.end, span.hashed = end, self._tokens.announce(text + span.start, end - span.start)

    cdef inline int _add_token(
        self, const uint8_t* text, size_t start, size_t end, uint8_t kinds
    ) except -1 nogil:
        """A number in lower-case hexadecimal is its own term, and ids would flood the table."""
        cdef const uint8_t* token = text + start
        if kinds | HEX_LETTER == DIGIT | HEX_LETTER and end - start <= MAX_HEX_CHARS:
            if kinds == DIGIT or self._add_hash_spellings(text, start, end):
                return self._add_span(start, end, OWN_TERM, 0)
        return self._add_span(start, end, UNNUMBERED, self._tokens.announce(token, end - start))

    cdef inline int _add_hash_spellings(
        self, const uint8_t* text, size_t start, size_t end
    ) except -1 nogil:
        """As `other_spellings.of_word_with_digits`. 0 if a name in the word needs the stemmer instead."""
        cdef size_t size, at = start
        while KINDS[text[at]] == HEX_LETTER:
            at += 1
        cdef size_t digits = count_digits(text + at, text + end)
        if at == start:
            for size in range(MIN_HASH_START, digits + 1):
                self._add_span(start, start + size, SPELLING, 0)
        elif at + digits == end:
            if at - start > 2:
                return 0
            if at - start == 2:
                self._add_span(start, at, SPELLING, 0)
            if digits > 1:
                self._add_span(at, end, SPELLING, 0)
        return 1

    cdef inline int _add_span(
        self, size_t start, size_t end, int what, uint32_t hashed
    ) except -1 nogil:
        (<Span*>self._spans.grow(sizeof(Span)))[0] = Span(start, end, what, hashed)
        return 0

    cdef int _learn(self) except -1:
        cdef uint32_t number
        cdef bytes sequence, extras
        for number in range(self._learned.size // sizeof(Learned), self._tokens.count):
            token = self._tokens.string(number)[: self._tokens.size(number)]
            sequence, extras, _ = self._rules(token)
            (<Learned*>self._learned.grow(sizeof(Learned)))[0] = Learned(
                self._learned_terms.size, len(sequence), len(extras), sequence.count(SPACE)
            )
            self._learned_terms.add_bytes(sequence)
            self._learned_terms.add_bytes(extras)
        return 0

    # The second pass.

    cdef int _write(self) except -1 nogil:
        cdef const uint8_t* text = self._text.data
        cdef const uint8_t* terms
        cdef const Span* spans = <Span*>self._spans.data
        cdef size_t index, length = 0, count = self._spans.size // sizeof(Span)
        cdef Span span
        cdef Learned token
        self._terms.size = self._results.size = 0
        for index in range(count):
            if index + 2 * SPANS_AHEAD < count and self._learned.size:
                self._fetch_ahead(spans + index)
            span = spans[index]
            if span.what >= 0:
                token = (<Learned*>self._learned.data)[span.what]
                terms = self._learned_terms.data + token.start
                self._terms.add(terms, token.sequence_bytes)
                self._extras.add(terms + token.sequence_bytes, token.extras_bytes)
                length += token.length
            elif span.what == OWN_TERM:
                add_term(self._terms, text + span.start, span.end - span.start)
                length += 1
            elif span.what == JOINED_PAIR or span.what == NAME:
                add_in_lower_case(self._joined_pairs, text, span)
            elif span.what == SPELLING:
                add_in_lower_case(self._extras, text, span)
            elif span.what == UNSPACED_RUN:
                length += self._write_run(text + span.start, text + span.end)
            else:
                self._end_text(span, length)
                length = 0
        return 0

    cdef inline void _fetch_ahead(self, const Span* spans) noexcept nogil:
        cdef const Learned* learned = <Learned*>self._learned.data
        prefetch(learned + max(spans[2 * SPANS_AHEAD].what, 0))
        prefetch(self._learned_terms.data + learned[max(spans[SPANS_AHEAD].what, 0)].start)

    cdef int _write_run(self, const uint8_t* at, const uint8_t* end) except -1 nogil:
        """Write each character, and each two in a row. Returns the number of characters."""
        cdef size_t size, previous_size = 0
        cdef int count = 0
        while at < end:
            size = 4 if at[0] >= 0xF0 else 3
            add_term(self._terms, at, size)
            if previous_size:
                add_term(self._unspaced_pairs, at - previous_size, previous_size + size)
            at, previous_size, count = at + size, size, count + 1
        return count

    cdef int _end_text(self, Span numbers, size_t length) except -1 nogil:
        cdef size_t numbers_size = numbers.end - numbers.start
        if self._extras.size or self._joined_pairs.size or self._unspaced_pairs.size or numbers_size:
            memcpy(self._terms.grow(2), b" .", 2)
            self._append(self._extras)
            self._append(self._joined_pairs)
            self._append(self._unspaced_pairs)
            self._terms.add(self._grouped_numbers.data + numbers.start, numbers_size)
        self._results.add_number(self._terms.size)
        self._results.add_number(length)
        return 0

    cdef inline int _append(self, Buffer more) except -1 nogil:
        if more.size:
            self._terms.add(more.data, more.size)
            more.size = 0
        return 0
