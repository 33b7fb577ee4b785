# CPython's internals, under one set of names for every supported version.

from cpython.object cimport PyObject
from libc.stdint cimport uintptr_t

cdef extern from *:
    """
    #if PY_VERSION_HEX >= 0x03100000 || defined(Py_GIL_DISABLED)
    #define PROFLENS_SUPPORTED 0
    typedef struct ProflensFrame { void *code, *at; struct ProflensFrame *previous; char owner; } ProflensFrame;
    #define PROFLENS_CODE code
    #define PROFLENS_AT at
    #define PROFLENS_TOP_FRAME(copy, state) NULL
    #else
    #define PROFLENS_SUPPORTED 1
    #define Py_BUILD_CORE 1
    #if PY_VERSION_HEX >= 0x030E0000
    #include "internal/pycore_interpframe_structs.h"
    #define PROFLENS_CODE f_executable.bits
    #else
    #include "internal/pycore_frame.h"
    #endif
    #undef Py_BUILD_CORE
    typedef struct _PyInterpreterFrame ProflensFrame;
    #if PY_VERSION_HEX >= 0x030D0000
    #ifndef PROFLENS_CODE
    #define PROFLENS_CODE f_executable
    #endif
    #define PROFLENS_AT instr_ptr
    #define PROFLENS_TOP_FRAME(copy, state) (&(state)->current_frame)
    #else
    #define PROFLENS_CODE f_code
    #define PROFLENS_AT prev_instr
    #define PROFLENS_TOP_FRAME(copy, state) (&(copy)->cframe->current_frame)
    #endif
    #endif
    """
    const bint IS_SUPPORTED "PROFLENS_SUPPORTED"

    ctypedef struct Frame "ProflensFrame":
        uintptr_t code "PROFLENS_CODE"
        uintptr_t instruction "PROFLENS_AT"
        Frame* previous
        char owner

    ctypedef struct ThreadState "PyThreadState":
        ThreadState* next
        unsigned long thread_id
        unsigned long native_thread_id
        unsigned long long id
        void* context
        unsigned long long context_ver
        void* datastack_chunk
        void* datastack_top
        void* datastack_limit

    Frame** top_frame_slot "PROFLENS_TOP_FRAME"(ThreadState* copy, ThreadState* state) nogil

cdef enum:
    OWNED_BY_THREAD = 0
    OWNED_BY_GENERATOR = 1
    # From here on, frames only mark where C called Python.
    OWNED_BY_C = 3

cdef extern from "Python.h":
    ctypedef void (*Destructor "destructor")(PyObject*) noexcept

cdef extern from "Python.h" nogil:
    ctypedef struct TypeObject "PyTypeObject":
        Destructor tp_dealloc

    ctypedef struct CodeObject "PyCodeObject":
        int co_firstlineno
        int _co_firsttraceable
        void* co_qualname
        void* co_filename
        void* co_linetable
        char co_code_adaptive[1]

    ctypedef struct BytesObject "PyBytesObject":
        char ob_sval[1]

    ctypedef struct TextState:
        unsigned int kind
        unsigned int compact
        unsigned int ascii

    ctypedef struct AsciiObject "PyASCIIObject":
        Py_ssize_t length
        TextState state

    ctypedef struct CompactTextObject "PyCompactUnicodeObject":
        pass

    ctypedef struct Head "PyObject":
        Py_ssize_t ob_refcnt
        TypeObject* ob_type

    ctypedef struct SizedHead "PyVarObject":
        Py_ssize_t ob_size

    ctypedef struct Allocator "PyMemAllocatorEx":
        void* ctx
        void* (*malloc)(void*, size_t) noexcept nogil
        void* (*calloc)(void*, size_t, size_t) noexcept nogil
        void* (*realloc)(void*, void*, size_t) noexcept nogil
        void (*free)(void*, void*) noexcept nogil

    ctypedef enum Domain "PyMemAllocatorDomain":
        PYMEM_DOMAIN_RAW
        PYMEM_DOMAIN_MEM
        PYMEM_DOMAIN_OBJ

    TypeObject PyCode_Type
    TypeObject PyBytes_Type
    void PyMem_GetAllocator(Domain, Allocator*)
    void PyMem_SetAllocator(Domain, Allocator*)
    void* PyInterpreterState_Main()
    ThreadState* PyInterpreterState_ThreadHead(void*)
    bint PyGILState_Check()
    ThreadState* PyThreadState_Get()
    ThreadState* PyGILState_GetThisThreadState()

# NumPy's PyDataMem_Handler, version 1.
ctypedef struct ArrayAllocator:
    void* ctx
    void* (*malloc)(void*, size_t) noexcept nogil
    void* (*calloc)(void*, size_t, size_t) noexcept nogil
    void* (*realloc)(void*, void*, size_t) noexcept nogil
    void (*free)(void*, void*, size_t) noexcept nogil

ctypedef struct ArrayHandler:
    char name[127]
    unsigned char version
    ArrayAllocator allocator

ctypedef Allocator* AllocatorPointer
ctypedef ArrayHandler* ArrayHandlerPointer
ctypedef BytesObject* BytesObjectPointer
ctypedef CodeObject* CodeObjectPointer
ctypedef Frame* FramePointer
ctypedef Head* HeadPointer
ctypedef SizedHead* SizedHeadPointer
ctypedef Allocator[3] Allocators
ctypedef void*** ApiTable

cdef inline void* code_of(Frame* frame) noexcept nogil:
    """From 3.14 on, the low bits are a tag."""
    return <void*>(<uintptr_t>frame.code & ~<uintptr_t>3)

cdef inline bint looks_alive(Head* head) noexcept nogil:
    """Immortal objects have a large count, and from 3.14 on, flags in its top 16 bits."""
    return 0 < head.ob_refcnt & 0xFFFFFFFFFFFFLL <= 0xFFFFFFFFLL
