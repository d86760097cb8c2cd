//! OpenCL: device choice, programs, buffers and typed launches. All of the crate's OpenCL `unsafe` is here.
//!
//! One source serves every device. Hot kernels are written over `vfloat` and `vint` (`kernels/lanes.cl`),
//! which are scalars on a GPU and SIMD vectors on a CPU, and make no assumption about the work-group size.

mod argument;
mod buffer;
mod cache;
mod compiler;
mod device;
mod failures;
mod floor;
mod kernel;
mod pinned;
mod pins;
mod program;
mod queue;
mod shape;
#[cfg(test)]
mod tests;
mod traffic;
mod types;
mod upload;

pub(crate) use argument::device_struct;
pub use argument::{Argument, Value};
pub use buffer::Buffer;
pub use device::{Device, choose_device, list_devices};
pub use floor::Floor;
pub use kernel::Kernel;
pub use program::{Program, float};
pub use queue::Gpu;
pub use shape::{MAX_LANES, WorkShape};
pub use traffic::Traffic;
pub use types::{DeviceCamera, DevicePose, DeviceSensor};
pub use upload::Uploader;
