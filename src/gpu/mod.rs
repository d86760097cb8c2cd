//! OpenCL: device choice, programs, buffers and typed launches. All of the crate's OpenCL `unsafe` is here.
//!
//! One source serves every device. Hot kernels are written over `vfloat` and `vint` (`kernels/lanes.cl`),
//! which are scalars on a GPU and SIMD vectors on a CPU, and make no assumption about the work-group size.

mod buffer;
mod device;
mod kernel;
mod types;

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use ocl::core::{self as cl, CommandQueue, Context, ContextProperties};

pub use buffer::Buffer;
pub use device::{Device, choose_device, list_devices};
pub(crate) use kernel::device_struct;
pub use kernel::{Argument, Kernel, Program, Value};
pub use types::{DeviceCamera, DevicePose, DeviceSensor};

use crate::threads::locked;
use crate::{Error, Result};

/// The most lanes that a work-item has. Buffers read by lanes are padded to a multiple of it.
pub const MAX_LANES: usize = 16;

/// How work is laid out on a device. Results agree between shapes up to rounding.
#[derive(Clone, Copy, Debug)]
pub struct WorkShape {
    /// Elements that a work-item handles at once: 1, 8 or 16.
    pub lanes: usize,
    /// Work-items in a group that cooperates, at most.
    pub team_size: usize,
    /// Teams that keep the device busy.
    pub teams: usize,
    /// Work-items in a group of independent items, at most.
    pub group_size: usize,
}

impl WorkShape {
    pub fn of(device: &Device) -> Self {
        let units = device.compute_units.max(1);
        if device.is_cpu {
            // A barrier costs a CPU driver dearly, so a team is one work-item.
            let lanes = if device.vector_width >= 16 { 16 } else { 8 };
            Self { lanes, team_size: 1, teams: units * 8, group_size: 64 }
        } else {
            Self { lanes: 1, team_size: 128, teams: units * 12, group_size: 128 }
        }
    }
}

/// A device with one in-order queue. Clones share the queue.
#[derive(Clone)]
pub struct Gpu {
    pub device: Device,
    pub shape: WorkShape,
    context: Context,
    queue: CommandQueue,
    launches: Arc<AtomicU64>,
    /// The programs built in this context, by their text.
    programs: Arc<Mutex<HashMap<String, cl::Program>>>,
}

impl Gpu {
    pub fn open(device: Device) -> Result<Self> {
        let properties = ContextProperties::new().platform(device.platform_id);
        let context = cl::create_context(Some(&properties), &[device.id], None, None)?;
        let queue = cl::create_command_queue(&context, device.id, None)?;
        Ok(Self {
            shape: WorkShape::of(&device),
            device,
            context,
            queue,
            launches: Arc::default(),
            programs: Arc::default(),
        })
    }

    /// The same context with a queue of its own, for another thread.
    pub fn sibling(&self) -> Result<Self> {
        let queue = cl::create_command_queue(&self.context, self.device.id, None)?;
        Ok(Self { queue, launches: Arc::default(), ..self.clone() })
    }

    /// Builds `sources` after the shared headers, with `defines` as macros.
    pub fn build(&self, sources: &[&str], defines: &[(&str, String)]) -> Result<Program> {
        let WorkShape { lanes, team_size, .. } = self.shape;
        let mut text = format!("#define LANES {lanes}\n#define MAX_TEAM {team_size}\n");
        text.extend(defines.iter().map(|(name, value)| format!("#define {name} ({value})\n")));
        text.extend([include_str!("../../kernels/lanes.cl"), include_str!("../../kernels/common.cl")]);
        text.extend(sources.iter().copied());
        if let Some(program) = locked(&self.programs).get(&text) {
            return Ok(Program::new(self.clone(), program.clone()));
        }
        let c_string = |text: String| CString::new(text).map_err(|error| Error::Device(error.to_string()));
        // `-w`: PoCL prints a count of warnings to the user's terminal.
        let options = c_string("-cl-std=CL1.2 -cl-mad-enable -cl-kernel-arg-info -w".into())?;
        let program = cl::create_program_with_source(&self.context, &[c_string(text.clone())?])?;
        cl::build_program(&program, Some(&[self.device.id]), &options, None, None).map_err(|error| {
            Error::Device(format!(
                "{} could not build the kernels. Try another --device, or a newer driver. {error}",
                self.device.name
            ))
        })?;
        locked(&self.programs).insert(text, program.clone());
        Ok(Program::new(self.clone(), program))
    }

    /// Waits until all that was launched has run.
    pub fn finish(&self) -> Result<()> {
        Ok(cl::finish(&self.queue)?)
    }

    /// Kernels launched on this queue so far.
    pub fn launches(&self) -> u64 {
        self.launches.load(Ordering::Relaxed)
    }
}

/// A define's value for a `float`.
pub fn float(value: f32) -> String {
    format!("{value:e}f")
}
