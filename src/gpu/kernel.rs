//! Kernels and their launches.
//!
//! OpenCL checks only an argument's size, so under test the first launch of each kernel also checks each
//! argument's type against the kernel's own declaration.
#![expect(unsafe_code, reason = "launching a kernel is an OpenCL call on raw arguments")]

use std::cell::Cell;

use bytemuck::Pod;
use ocl::core::{
    self as cl, ArgVal, Event, KernelArgInfo, KernelArgInfoResult, KernelWorkGroupInfo,
    KernelWorkGroupInfoResult,
};

use super::{Buffer, Gpu};
use crate::threads::locked;
use crate::{Error, Result};

/// A value that a kernel can take.
pub trait Argument {
    /// Whether it suits a parameter declared with the OpenCL C type `declared`.
    fn suits(&self, declared: &str) -> bool;
    fn value(&self) -> Value<'_>;
}

pub enum Value<'a> {
    Bytes(&'a [u8]),
    Memory(&'a cl::Mem),
}

/// Lets a `Pod` type be passed by value to a parameter of the OpenCL C type `$name`.
macro_rules! device_struct {
    ($type:ty, $name:literal) => {
        impl $crate::gpu::Argument for $type {
            fn suits(&self, declared: &str) -> bool {
                declared == $name
            }

            fn value(&self) -> $crate::gpu::Value<'_> {
                $crate::gpu::Value::Bytes(bytemuck::bytes_of(self))
            }
        }
    };
}
pub(crate) use device_struct;

device_struct!(i32, "int");
device_struct!(f32, "float");
device_struct!([i32; 4], "int4");
device_struct!([f32; 4], "float4");

impl<T: Pod> Argument for Buffer<T> {
    fn suits(&self, declared: &str) -> bool {
        declared.ends_with('*')
    }

    fn value(&self) -> Value<'_> {
        Value::Memory(&self.memory)
    }
}

/// A built program.
pub struct Program {
    gpu: Gpu,
    program: cl::Program,
}

impl Program {
    pub(super) fn new(gpu: Gpu, program: cl::Program) -> Self {
        Self { gpu, program }
    }

    pub fn kernel(&self, name: &'static str) -> Result<Kernel> {
        let kernel = cl::create_kernel(&self.program, name)?;
        let limit =
            cl::get_kernel_work_group_info(&kernel, self.gpu.device.id, KernelWorkGroupInfo::WorkGroupSize);
        let max_group = match limit? {
            KernelWorkGroupInfoResult::WorkGroupSize(size) => size.max(1),
            _ => 1,
        };
        Ok(Kernel { gpu: self.gpu.clone(), kernel, name, max_group, checked: Cell::new(false) })
    }
}

/// One kernel. Launches return at once; a launch over nothing does nothing.
pub struct Kernel {
    gpu: Gpu,
    kernel: cl::Kernel,
    name: &'static str,
    max_group: usize,
    checked: Cell<bool>,
}

impl Kernel {
    /// Runs at least `items` independent work-items. The kernel must ignore those beyond.
    pub fn run(&self, items: usize, arguments: &[&dyn Argument]) -> Result<()> {
        let size = self.gpu.shape.group_size.min(self.max_group);
        self.launch(items.div_ceil(size), size, arguments)
    }

    /// Runs a work-item for each `LANES` of `elements`.
    pub fn run_lanes(&self, elements: usize, arguments: &[&dyn Argument]) -> Result<()> {
        self.run(elements.div_ceil(self.gpu.shape.lanes), arguments)
    }

    /// Runs `teams` work-groups of between 1 and `MAX_TEAM` cooperating items.
    pub fn run_teams(&self, teams: usize, arguments: &[&dyn Argument]) -> Result<()> {
        self.launch(teams, self.gpu.shape.team_size.min(self.max_group), arguments)
    }

    fn launch(&self, groups: usize, size: usize, arguments: &[&dyn Argument]) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        // Drivers spell type names in their own ways, and a user's scan must not stop over that.
        if cfg!(test) && !self.checked.get() {
            self.check(arguments)?;
        }
        for (index, argument) in (0..).zip(arguments) {
            let value = match argument.value() {
                Value::Memory(memory) => ArgVal::mem(memory),
                // SAFETY: the bytes outlive `set_kernel_arg`, which copies them.
                Value::Bytes(bytes) => unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) },
            };
            cl::set_kernel_arg(&self.kernel, index, value)?;
        }
        locked(&self.gpu.traffic).launches += 1;
        let (queue, all, group) = (&self.gpu.queue, [groups * size, 1, 1], Some([size, 1, 1]));
        // SAFETY: the kernels are the crate's own, and each one's host file sizes the buffers that it is given.
        unsafe {
            cl::enqueue_kernel(queue, &self.kernel, 1, None, &all, group, None::<&Event>, None::<&mut Event>)
        }?;
        Ok(())
    }

    fn check(&self, arguments: &[&dyn Argument]) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            if let Ok(KernelArgInfoResult::TypeName(declared)) =
                cl::get_kernel_arg_info(&self.kernel, index, KernelArgInfo::TypeName, None)
                && !argument.suits(declared.trim_start_matches("struct ").trim())
            {
                return Err(Error::Device(format!("argument {index} of {} is not a {declared}", self.name)));
            }
        }
        self.checked.set(true);
        Ok(())
    }
}
