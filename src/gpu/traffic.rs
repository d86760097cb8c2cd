//! What passes between the host and a device.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    pub launches: u64,
    /// The number of times that the host waited for a result.
    pub reads: u64,
    /// The bytes that were uploaded and those that were read back, together.
    pub bytes: u64,
}

impl Traffic {
    /// Adds what passed between two readings of a queue's traffic.
    pub fn add_since(&mut self, before: Self, now: Self) {
        self.launches += now.launches - before.launches;
        self.reads += now.reads - before.reads;
        self.bytes += now.bytes - before.bytes;
    }
}
