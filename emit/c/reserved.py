"""The names that C, C++ and their libraries own, as far as they could meet a generated one.

A parameter or a member must avoid keywords, object-like macros and the types that generated code uses.
A file-scope name always holds an underscore, so it need only avoid the library's names that do too.
"""

from __future__ import annotations

import re

_WORDS = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return
    co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if imaginary
    inline int long mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast requires restrict return short signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid
    typename typeof typeof_unqual union unsigned using virtual void volatile while xor xor_eq

    errno i386 linux math_errhandling mips sparc stderr stdin stdout sun unix I L_tmpnam P_tmpdir
    d_fileno h_addr h_errno s6_addr sa_handler sa_sigaction st_atime st_ctime st_mtime
    si_addr si_arch si_band si_fd si_int si_lower si_overrun si_pid si_pkey si_ptr si_status si_stime
    si_syscall si_timerid si_uid si_upper si_utime si_value

    aligned_alloc arc4random_buf arc4random_uniform at_quick_exit call_once canonicalize_file_name
    clock_adjtime clock_getcpuclockid clock_getres clock_gettime clock_nanosleep clock_settime close_range
    copy_file_range explicit_bzero fd_mask fd_set free_sized get_current_dir_name group_member jmp_buf
    memfd_create on_exit once_flag open_memstream process_madvise quick_exit remap_file_pages secure_getenv
    shm_open shm_unlink sync_file_range timespec_get timespec_getres u_char u_int u_long u_short va_arg
    va_copy va_end va_list va_start
    """.split()  # noqa: SIM905
)

_LIBRARY = re.compile(
    r"""
      (SEEK|EXIT|RAND|SIZE|U?INT\d*|FLT|DBL|FP|M|MAP|PROT|MADV|O|F|R|W|X|S|AT|CLOCK|PATH|NAME) _[A-Z0-9_]+
    | LOCK_(SH|EX|NB|UN) | RTLD_[A-Z_]+ | XATTR_(CREATE|REPLACE) | SYS_[a-z0-9_]+
    | ( u?int(_least|_fast)?(8|16|32|64|max|ptr) | s?size | ptrdiff | wchar | wint | char(8|16|32) | max_align
      | nullptr | l{0,2}div | float | double | time | timer | clock | clockid | fpos | off | mode | pid | uid
      | gid | id | key | dev | ino | nlink | blkcnt | blksize | locale | register | rlim | sigset | cpu_set
      ) _t
    | (rand|random|strtok|strerror|[acgl]*time|lgamma[fl]?|qsort|[delmnjs]rand48) _r
    | f?(get|put)(c|char|s)_unlocked
    """,
    re.VERBOSE,
)

_PREFIXES = re.compile(r"(rew|REW|omp|kmp|GOMP|pthread|posix|sched|pkey)(_|$)")


def is_reserved(name: str) -> bool:
    return name in _WORDS or _LIBRARY.fullmatch(name) is not None


def may_be_macro(name: str) -> bool:
    """Whether the name is in capitals, as `EOF` is. Any header may have defined such a one."""
    return len(name) > 1 and name.isupper()


def is_reserved_prefix(prefix: str) -> bool:
    """Whether the runtime or the system owns the names that begin so."""
    return _PREFIXES.match(prefix) is not None
