//! Living within `ulimit -v` and `ulimit -d`, which count memory that is only reserved, as most of a stack is.

use std::thread::Builder;

/// Z3 and the BDD kernel recurse on the depth of their input.
const ENGINE_STACK: usize = 512 << 20;

/// The bytes that this process may map, if they are limited.
#[cfg(unix)]
pub fn limit() -> Option<u64> {
    let read = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a local of the right type.
        let is_known = unsafe { libc::getrlimit(resource, &mut limit) } == 0;
        (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(read).min()
}

#[cfg(not(unix))]
pub fn limit() -> Option<u64> {
    None
}

/// `wanted` bytes, but at most one of so many `parts` of the limit.
pub fn share(wanted: usize, parts: u64) -> usize {
    limit().map_or(wanted, |limit| (wanted as u64).min(limit / parts) as usize)
}

pub fn engine_thread() -> Builder {
    Builder::new().stack_size(share(ENGINE_STACK, 64))
}
