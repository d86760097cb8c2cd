//! Whether a scan keeps up with a camera or repeats exactly.

/// When a scan takes in the results of its background work, such as a closed loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// At set frames, waiting if need be, so that the same frames give the same result bit for bit.
    #[default]
    Repeatable,
    /// Whenever they are ready, with a correction spread over many frames, so that a camera is not kept waiting.
    Live,
}
