//! Keeping the process's memory from growing over a day.

/// Left alone, glibc keeps freed images in a heap for each thread, and scan after scan fragments those, so that
/// memory keeps growing. With one heap, and large blocks mapped on their own, memory goes back to the system.
/// Call this before other threads start.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the allocator's options are a C call"))]
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (option, value) in [(nix::libc::M_ARENA_MAX, 1), (nix::libc::M_MMAP_THRESHOLD, 128 << 10)] {
        // SAFETY: `mallopt` takes two integers, and holds the allocator's own lock.
        unsafe { nix::libc::mallopt(option, value) };
    }
}

/// Small blocks that are still in use pin the heap's end, so the free pages between them are given back too.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "trimming the heap is a C call"))]
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes an integer, and holds the allocator's own lock.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
