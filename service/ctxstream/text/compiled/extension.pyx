# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, qsort, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

include "buffers.pxi"
include "scanner.pxi"
include "numbers.pxi"
include "segments.pxi"
include "shapes.pxi"
include "term_filter.pxi"
