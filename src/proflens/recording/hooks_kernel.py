"""Wraps CPython's three allocators and NumPy's. Compiled.

Nothing that a hook calls uses those allocators or runs Python code, so it cannot be re-entered and
cannot start a garbage collection.
"""

from _tracemalloc import is_tracing

import cython
from cython.cimports.cpython.pycapsule import PyCapsule_GetPointer
from cython.cimports.proflens.recording import system
from cython.cimports.proflens.recording.blocks_kernel import (
    draw_gap,
    forget,
    live,
    mark_of,
    marks,
    relieve,
    sample,
)
from cython.cimports.proflens.recording.interpreter import (
    PYMEM_DOMAIN_MEM,
    PYMEM_DOMAIN_OBJ,
    PYMEM_DOMAIN_RAW,
    Allocator,
    AllocatorPointer,
    Allocators,
    ApiTable,
    ArrayAllocator,
    ArrayHandlerPointer,
    Domain,
    PyGILState_Check,
    PyMem_GetAllocator,
    PyMem_SetAllocator,
)
from cython.cimports.proflens.recording.system import Address, subtract_atomically
from cython.cimports.proflens.recording.table import may_hold

# Python hands a larger request on to the raw allocator, where it must not be counted again.
_LARGEST_SMALL = cython.declare(cython.size_t, 448)
_DEFAULT_HANDLER_SLOT = 306

_wrapped = cython.declare(Allocators)
_raw = cython.declare(AllocatorPointer, _wrapped + cython.cast(cython.int, PYMEM_DOMAIN_RAW))
_is_hooked = [False] * 3
_arrays = cython.declare(ArrayAllocator)
_handler = cython.declare(ArrayHandlerPointer, cython.NULL)
# Whether a request is being handed on: by the thread that has the GIL, or by NumPy on this thread.
_is_inside_python = cython.declare(cython.bint, False)
_inside_arrays = cython.declare(system.pthread_key_t)
# Bytes up to the next pick: for the allocators that need the GIL, and for the others.
_gap = cython.declare(cython.longlong, 1 << 62)
_shared_gap = cython.declare(cython.longlong, 1 << 62)


def install() -> None:
    global _gap, _shared_gap
    hook = cython.declare(Allocator)
    for domain in (PYMEM_DOMAIN_RAW, PYMEM_DOMAIN_MEM, PYMEM_DOMAIN_OBJ):
        if _is_hooked[domain]:
            continue
        wrapped: cython.pointer[Allocator] = cython.address(
            _wrapped[cython.cast(cython.int, domain)]
        )
        beneath = _beneath_tracemalloc(domain)
        if beneath:
            wrapped[0] = beneath[0]
        else:
            PyMem_GetAllocator(domain, wrapped)
        hook = Allocator(wrapped, _malloc, _calloc, _realloc, _free)
        if domain == PYMEM_DOMAIN_RAW:
            # The context stays, as a thread without the GIL may see half of the change.
            hook = Allocator(wrapped.ctx, _raw_malloc, _raw_calloc, _raw_realloc, _raw_free)
        if beneath:
            beneath[0] = hook
        else:
            PyMem_SetAllocator(domain, cython.address(hook))
        _is_hooked[domain] = True
    _gap, _shared_gap = draw_gap(), draw_gap()


def uninstall() -> None:
    """A hook that another tool has wrapped since must stay. It passes every call on."""
    top = cython.declare(Allocator)
    for domain in (PYMEM_DOMAIN_RAW, PYMEM_DOMAIN_MEM, PYMEM_DOMAIN_OBJ):
        PyMem_GetAllocator(domain, cython.address(top))
        if top.free == _free or top.free == _raw_free:
            PyMem_SetAllocator(domain, cython.address(_wrapped[cython.cast(cython.int, domain)]))
            _is_hooked[domain] = False


def hook_arrays(api: object) -> None:
    """`api` is NumPy's table of C functions. Its default handler serves every thread and task."""
    global _handler, _arrays
    if _handler:
        return
    slots = cython.cast(ApiTable, PyCapsule_GetPointer(api, cython.NULL))
    capsule = cython.cast(object, slots[cython.cast(cython.int, _DEFAULT_HANDLER_SLOT)][0])
    _handler = cython.cast(ArrayHandlerPointer, PyCapsule_GetPointer(capsule, b"mem_handler"))
    _arrays = _handler.allocator
    _handler.allocator = ArrayAllocator(
        _arrays.ctx, _array_malloc, _array_calloc, _array_realloc, _array_free
    )


def _beneath_tracemalloc(domain: Domain) -> cython.pointer[Allocator]:
    """When it stops, it puts back what it wraps, and so would remove a hook on top of it.

    Its contexts point to what it wraps: three allocators in a row.
    """
    raw, memory, top = (
        cython.declare(Allocator),
        cython.declare(Allocator),
        cython.declare(Allocator),
    )
    PyMem_GetAllocator(PYMEM_DOMAIN_RAW, cython.address(raw))
    PyMem_GetAllocator(PYMEM_DOMAIN_MEM, cython.address(memory))
    PyMem_GetAllocator(domain, cython.address(top))
    if is_tracing() and cython.cast(AllocatorPointer, memory.ctx) + 1 == raw.ctx:
        return cython.cast(AllocatorPointer, top.ctx)
    return cython.NULL


def _malloc(context: Address, size: cython.size_t) -> Address:
    global _gap
    wrapped: cython.pointer[Allocator] = cython.cast(AllocatorPointer, context)
    if size <= _LARGEST_SMALL and cython.cast(cython.longlong, size) < _gap:
        _gap -= size
        return wrapped.malloc(wrapped.ctx, size)
    _set_inside_python(True)
    return _counted(wrapped.malloc(wrapped.ctx, size), size)


def _calloc(context: Address, count: cython.size_t, size: cython.size_t) -> Address:
    wrapped: cython.pointer[Allocator] = cython.cast(AllocatorPointer, context)
    _set_inside_python(True)
    return _counted(wrapped.calloc(wrapped.ctx, count, size), count * size)


def _realloc(context: Address, old: Address, size: cython.size_t) -> Address:
    wrapped: cython.pointer[Allocator] = cython.cast(AllocatorPointer, context)
    _forget(old)
    _set_inside_python(True)
    return _counted(wrapped.realloc(wrapped.ctx, old, size), size)


def _free(context: Address, block: Address) -> cython.void:
    wrapped: cython.pointer[Allocator] = cython.cast(AllocatorPointer, context)
    _forget(block)
    wrapped.free(wrapped.ctx, block)


def _counted(block: Address, size: cython.size_t) -> Address:
    global _gap
    _set_inside_python(False)
    if block and cython.cast(cython.longlong, size) < _gap:
        _gap -= size
    elif block:
        _gap = sample(block, size, _gap, False)
        relieve()
    return block


def _raw_malloc(context: Address, size: cython.size_t) -> Address:
    return _counted_by_any_thread(_raw.malloc(context, size), size, False)


def _raw_calloc(context: Address, count: cython.size_t, size: cython.size_t) -> Address:
    block: Address = _raw.calloc(context, count, size)
    return _counted_by_any_thread(block, count * size, False)


def _raw_realloc(context: Address, old: Address, size: cython.size_t) -> Address:
    _forget(old)
    block: Address = _raw.realloc(context, old, size)
    return _counted_by_any_thread(block, size, False)


def _raw_free(context: Address, block: Address) -> cython.void:
    _forget(block)
    _raw.free(context, block)


def _array_malloc(context: Address, size: cython.size_t) -> Address:
    _set_inside_arrays(True)
    return _counted_by_any_thread(_arrays.malloc(context, size), size, True)


def _array_calloc(context: Address, count: cython.size_t, size: cython.size_t) -> Address:
    _set_inside_arrays(True)
    return _counted_by_any_thread(_arrays.calloc(context, count, size), count * size, True)


def _array_realloc(context: Address, old: Address, size: cython.size_t) -> Address:
    _forget(old)
    _set_inside_arrays(True)
    return _counted_by_any_thread(_arrays.realloc(context, old, size), size, True)


def _array_free(context: Address, block: Address, size: cython.size_t) -> cython.void:
    _forget(block)
    _arrays.free(context, block, size)


def _counted_by_any_thread(block: Address, size: cython.size_t, is_array: cython.bint) -> Address:
    global _shared_gap
    length: cython.longlong = size
    if is_array:
        _set_inside_arrays(False)
    if _is_inside_python and PyGILState_Check():
        return block
    if not block or system.pthread_getspecific(_inside_arrays):
        return block
    gap: cython.longlong = subtract_atomically(cython.address(_shared_gap), length) + length
    if gap <= 0:
        # Another thread is about to draw the next gap. One of our own is as good.
        gap = draw_gap()
        if gap <= length:
            sample(block, length, gap, is_array)
    elif gap <= length:
        _shared_gap = sample(block, length, gap, is_array)
    return block


def _forget(block: Address) -> cython.void:
    mark: cython.size_t = mark_of(block)
    key: cython.size_t = cython.cast(cython.size_t, block)
    if marks[mark // 32] >> mark % 32 & 1 and may_hold(cython.address(live), key):
        forget(block)


def _set_inside_python(is_inside: cython.bint) -> cython.void:
    global _is_inside_python
    _is_inside_python = is_inside


def _set_inside_arrays(is_inside: cython.bint) -> cython.void:
    system.pthread_setspecific(
        _inside_arrays, cython.cast(Address, cython.cast(cython.size_t, is_inside))
    )


if system.pthread_key_create(cython.address(_inside_arrays), cython.NULL):
    raise MemoryError
