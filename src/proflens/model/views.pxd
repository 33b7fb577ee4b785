# Typed views of NumPy columns, for kernels. `In` views are read-only.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef uint8_t[::1] U8s
ctypedef uint16_t[::1] U16s
ctypedef uint32_t[::1] U32s
ctypedef uint64_t[::1] U64s
ctypedef int32_t[::1] I32s
ctypedef int64_t[::1] I64s
ctypedef int64_t[:, ::1] I64Grid

ctypedef const uint8_t[::1] InBytes
ctypedef const uint32_t[::1] InU32s
ctypedef const int32_t[:] InI32s
ctypedef const int64_t[:] InI64s

ctypedef fused InCounts:
    InI32s
    InI64s

ctypedef fused OutCounts:
    I32s
    I64s
