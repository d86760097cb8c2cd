//! How work is laid out on a device.

use super::device::Device;

/// The most lanes that a work-item has. Buffers that are read by lanes are padded to a multiple of it.
pub const MAX_LANES: usize = 16;

/// The sizes with which kernels are built and launched. Results agree between shapes up to rounding.
#[derive(Clone, Copy, Debug)]
pub struct WorkShape {
    /// The number of elements that a work-item handles at once: 1, 8 or 16.
    pub lanes: usize,
    /// The most work-items in a work-group whose items cooperate.
    pub work_group_size: usize,
    /// The number of such work-groups that keeps the device busy.
    pub work_groups: usize,
    /// The most work-items in a work-group whose items are independent.
    pub independent_group_size: usize,
}

impl WorkShape {
    pub fn of(device: &Device) -> Self {
        let units = device.compute_units.max(1);
        if device.is_cpu {
            // A barrier costs a CPU driver dearly, so a cooperating work-group is one work-item.
            let lanes = if device.vector_width >= 16 { 16 } else { 8 };
            Self { lanes, work_group_size: 1, work_groups: units * 8, independent_group_size: 64 }
        } else {
            Self { lanes: 1, work_group_size: 128, work_groups: units * 12, independent_group_size: 128 }
        }
    }
}
