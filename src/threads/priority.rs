//! Keeping helper threads out of the scanner's way.

/// Makes this thread give way to others. Linux would otherwise often run a thread that has been woken on the core of
/// the one that woke it, and that frame would take as long as the helper's job.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library cannot set a thread's priority")]
pub fn give_way() {
    use nix::libc;
    /// The thread gets a third of the time of an ordinary one, so that it still goes on beside a busy program.
    const NICENESS: i32 = 5;
    // SAFETY: the parameters are plain numbers, for which zeros are valid, and outlive the call. Both calls change only
    // this thread. If one fails, the thread runs as others do.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        libc::nice(NICENESS);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn give_way() {}
