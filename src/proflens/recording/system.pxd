# What the recorders use of Linux. Nothing here needs the GIL or Python's allocators.

from posix.fcntl cimport O_CLOEXEC, O_RDONLY, open
from posix.signal cimport sigset_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from posix.uio cimport iovec
from posix.unistd cimport close, getpid, read, usleep

ctypedef void* Address
ctypedef int Mutex
ctypedef void (*Handler)(int) noexcept nogil
ctypedef void* (*ThreadMain)(void*) noexcept nogil

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t
    ctypedef unsigned int pthread_key_t
    int pthread_create(pthread_t*, void*, ThreadMain, void*)
    int pthread_join(pthread_t, void**)
    int pthread_setname_np(pthread_t, const char*)
    int pthread_sigmask(int, const sigset_t*, sigset_t*)
    int pthread_atfork(void (*)() noexcept nogil, void (*)() noexcept nogil, void (*)() noexcept nogil)
    int pthread_key_create(pthread_key_t*, void*)
    void* pthread_getspecific(pthread_key_t)
    int pthread_setspecific(pthread_key_t, const void*)

cdef extern from "<sys/uio.h>" nogil:
    Py_ssize_t process_vm_readv(int, const iovec*, unsigned long, const iovec*, unsigned long, unsigned long)

cdef extern from "<linux/futex.h>" nogil:
    enum:
        FUTEX_WAIT_PRIVATE
        FUTEX_WAKE_PRIVATE

cdef extern from "<sys/syscall.h>" nogil:
    enum:
        SYS_futex
        SYS_gettid
        SYS_sched_getattr
        SYS_sched_setattr

cdef extern from "<fcntl.h>" nogil:
    enum:
        F_DUPFD_CLOEXEC

cdef extern from "<unistd.h>" nogil:
    long syscall(long, ...)

cdef extern from "<stdio.h>" nogil:
    int dprintf(int, const char*, ...)

cdef extern from * nogil:
    enum:
        __ATOMIC_ACQUIRE
        __ATOMIC_RELEASE
        __ATOMIC_SEQ_CST
    int __atomic_exchange_n(int*, int, int)
    void __atomic_store_n(int*, int, int)
    long long __atomic_sub_fetch(long long*, long long, int)
    void __atomic_thread_fence(int)

cdef inline long long subtract_atomically(long long* counter, long long amount) noexcept nogil:
    return __atomic_sub_fetch(counter, amount, __ATOMIC_SEQ_CST)

cdef inline void lock(Mutex* mutex) noexcept nogil:
    """Every zone takes one twice, and hardly ever has to wait. A pthread mutex costs far more."""
    cdef int tries = 0
    while __atomic_exchange_n(mutex, 1, __ATOMIC_ACQUIRE):
        tries += 1
        if tries % 256 == 0:
            usleep(20)

cdef inline void unlock(Mutex* mutex) noexcept nogil:
    __atomic_store_n(mutex, 0, __ATOMIC_RELEASE)

cdef inline void fence() noexcept nogil:
    __atomic_thread_fence(__ATOMIC_SEQ_CST)

cdef inline long long read_clock(int clock) noexcept nogil:
    """Nanoseconds, or -1."""
    cdef timespec time
    return -1 if clock_gettime(clock, &time) else time.tv_sec * 1000000000LL + time.tv_nsec

cdef inline long long now() noexcept nogil:
    return read_clock(CLOCK_MONOTONIC)

cdef inline long long cpu_time_of(int thread) noexcept nogil:
    """By the kernel's number for a thread's clock, which is safe to use after it has ended."""
    return read_clock(<int>(~<unsigned int>thread << 3 | 6))

cdef inline int own_thread() noexcept nogil:
    return <int>syscall(SYS_gettid)

cdef inline void wait_while_zero(int* word, long long nanoseconds) noexcept nogil:
    """It may return early. Like `wake`, it is safe in a signal handler."""
    cdef timespec time
    time.tv_sec, time.tv_nsec = nanoseconds // 1000000000, nanoseconds % 1000000000
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0, &time)

cdef inline void wake(int* word) noexcept nogil:
    word[0] = 1
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1)

cdef inline void leave_shared_files() noexcept nogil:
    """Gives this thread an empty file table of its own, so that it takes no number from the program."""
    syscall(436, 0, ~0U, 2)  # close_range with CLOSE_RANGE_UNSHARE, which old headers lack.

cdef inline void ask_for_short_turns() noexcept nogil:
    """From Linux 6.12 on, such a thread wakes on time even when every core is busy."""
    cdef unsigned long long attributes[6]  # struct sched_attr, whose fourth word is the time slice
    if syscall(SYS_sched_getattr, 0, attributes, sizeof(attributes), 0) == 0:
        attributes[3] = 100000
        syscall(SYS_sched_setattr, 0, attributes, 0)

cdef inline bint copy_safely(iovec* copies, iovec* sources, int count) noexcept nogil:
    """Reads memory that another thread may have unmapped. Each copy has its source's length."""
    cdef Py_ssize_t index, size = 0
    for index in range(count):
        copies[index].iov_len = sources[index].iov_len
        size += sources[index].iov_len
    return process_vm_readv(getpid(), copies, count, sources, count, 0) == size

cdef inline bint fetch(void* copy, const void* source, Py_ssize_t size) noexcept nogil:
    cdef iovec to, origin
    to.iov_base, origin.iov_base, origin.iov_len = copy, <void*>source, size
    return copy_safely(&to, &origin, 1)

cdef inline bint read_start(const char* path, char* text, Py_ssize_t room) noexcept nogil:
    cdef int file = open(path, O_RDONLY | O_CLOEXEC)
    cdef Py_ssize_t size = -1
    if file >= 0:
        size = read(file, text, room - 1)
        close(file)
    text[max(size, 0)] = 0
    return size > 0

cdef inline double uniform(unsigned long long* state) noexcept nogil:
    """The next of a random sequence, above 0 and below 1."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return ((state[0] >> 12) + 0.5) / 4503599627370496.0
