//! OpenCL: device choice, programs, buffers and typed launches. All of the crate's OpenCL `unsafe` is here.
//!
//! One source serves every device. Hot kernels are written over `vfloat` and `vint` (`kernels/lanes.cl`),
//! which are scalars on a GPU and SIMD vectors on a CPU, and make no assumption about the work-group size.

mod buffer;
mod cache;
mod device;
mod kernel;
#[cfg(test)]
mod tests;
mod traffic;
mod types;
mod upload;

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

use ocl::core::{self as cl, CommandQueue, Context, ContextProperties, ProgramInfo, ProgramInfoResult};

pub use buffer::Buffer;
pub use device::{Device, choose_device, list_devices};
pub(crate) use kernel::device_struct;
pub use kernel::{Argument, Kernel, Program, Value};
pub use traffic::{Floor, Traffic};
pub use types::{DeviceCamera, DevicePose, DeviceSensor};
pub use upload::Uploader;

use crate::threads::locked;
use crate::{Error, Result};

/// The most lanes that a work-item has. Buffers read by lanes are padded to a multiple of it.
pub const MAX_LANES: usize = 16;

/// `-w`: PoCL prints a count of warnings to the user's terminal.
const BUILD_OPTIONS: &CStr = c"-cl-std=CL1.2 -cl-mad-enable -cl-kernel-arg-info -w";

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
    traffic: Arc<Mutex<Traffic>>,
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
            traffic: Arc::default(),
            programs: Arc::default(),
        })
    }

    /// The same context with a queue of its own, for another thread.
    pub fn sibling(&self) -> Result<Self> {
        let queue = cl::create_command_queue(&self.context, self.device.id, None)?;
        Ok(Self { queue, traffic: Arc::default(), ..self.clone() })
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
        let program = self.compiled(&text)?;
        locked(&self.programs).insert(text, program.clone());
        Ok(Program::new(self.clone(), program))
    }

    fn compiled(&self, text: &str) -> Result<cl::Program> {
        let Device { id, name, platform, driver, .. } = &self.device;
        let build = |program| {
            cl::build_program(&program, Some(&[*id]), &BUILD_OPTIONS.into(), None, None).map(|()| program)
        };
        let key = format!("{name}\n{platform}\n{driver}\n{BUILD_OPTIONS:?}\n{text}");
        // The tests check arguments against the kernels' declarations, which a binary need not keep.
        let entry = cache::Entry::usual_folder()
            .filter(|_| !cfg!(test))
            .map(|folder| cache::Entry::new(&folder, key));
        let cached = entry.as_ref().and_then(cache::Entry::load);
        if let Some(Ok(program)) = cached
            .map(|binary| cl::create_program_with_binary(&self.context, &[*id], &[&binary]).and_then(build))
        {
            return Ok(program);
        }
        let source = CString::new(text).map_err(|error| Error::Device(error.to_string()))?;
        let program = build(cl::create_program_with_source(&self.context, &[source])?).map_err(|error| {
            Error::Device(format!(
                "{name} could not build the kernels. Try another --device, or a newer driver. {error}"
            ))
        })?;
        if let Some(entry) = entry
            && let Ok(ProgramInfoResult::Binaries(binaries)) =
                cl::get_program_info(&program, ProgramInfo::Binaries)
        {
            binaries.iter().filter(|binary| !binary.is_empty()).for_each(|binary| entry.store(binary));
        }
        Ok(program)
    }

    /// Makes sure that all that was launched starts.
    pub fn flush(&self) -> Result<()> {
        Ok(cl::flush(&self.queue)?)
    }

    /// Waits until all that was launched has run.
    pub fn finish(&self) -> Result<()> {
        Ok(cl::finish(&self.queue)?)
    }

    /// On this queue so far.
    pub fn traffic(&self) -> Traffic {
        *locked(&self.traffic)
    }
}

/// A define's value for a `float`.
pub fn float(value: f32) -> String {
    format!("{value:e}f")
}
