//! Kernels and their launches.
//!
//! OpenCL checks only an argument's size, so under test the first launch of each kernel also checks each
//! argument's type against the kernel's own declaration.
#![expect(unsafe_code, reason = "launching a kernel is an OpenCL call on raw arguments")]

use std::cell::{Cell, RefCell};

use ocl_core::{
    self as cl, ArgVal, KernelArgInfo, KernelArgInfoResult, KernelWorkGroupInfo, KernelWorkGroupInfoResult,
};

use super::argument::Setting;
use super::queue::{NO_EVENT, NO_WAIT_LIST};
use super::{Argument, Gpu, Value};
use crate::{Error, Result};

/// One kernel. Launches return at once, and a launch over nothing does nothing.
pub struct Kernel {
    gpu: Gpu,
    program: cl::Program,
    kernel: cl::Kernel,
    name: &'static str,
    /// The largest work-group that the device allows for this kernel.
    max_group_size: usize,
    was_launched: Cell<bool>,
    settings: RefCell<Vec<Setting>>,
}

impl Kernel {
    pub(super) fn new(gpu: &Gpu, program: &cl::Program, name: &'static str) -> Result<Self> {
        let kernel = cl::create_kernel(program, name)?;
        let limit =
            cl::get_kernel_work_group_info(&kernel, gpu.device.id, KernelWorkGroupInfo::WorkGroupSize)?;
        let max_group_size = match limit {
            KernelWorkGroupInfoResult::WorkGroupSize(size) => size.max(1),
            _ => 1,
        };
        Ok(Self {
            gpu: gpu.clone(),
            program: program.clone(),
            kernel,
            name,
            max_group_size,
            was_launched: Cell::new(false),
            settings: RefCell::default(),
        })
    }

    /// Runs at least `items` independent work-items. The kernel must ignore those beyond.
    pub fn run(&self, items: usize, arguments: &[&dyn Argument]) -> Result<()> {
        let group_size = self.gpu.shape.independent_group_size.min(self.max_group_size);
        self.launch(items.div_ceil(group_size), group_size, arguments)
    }

    /// Runs a work-item for each `LANES` of `elements`.
    pub fn run_lanes(&self, elements: usize, arguments: &[&dyn Argument]) -> Result<()> {
        self.run(elements.div_ceil(self.gpu.shape.lanes), arguments)
    }

    /// Runs `groups` work-groups, each of between 1 and `MAX_GROUP_SIZE` cooperating work-items.
    pub fn run_groups(&self, groups: usize, arguments: &[&dyn Argument]) -> Result<()> {
        self.launch(groups, self.gpu.shape.work_group_size.min(self.max_group_size), arguments)
    }

    /// Likewise, with up to twice as many work-items where they cooperate at all.
    pub fn run_wide_groups(&self, groups: usize, arguments: &[&dyn Argument]) -> Result<()> {
        let usual = self.gpu.shape.work_group_size;
        let wide = if usual > 1 { 2 * usual } else { 1 };
        self.launch(groups, wide.min(self.max_group_size), arguments)
    }

    fn launch(&self, groups: usize, group_size: usize, arguments: &[&dyn Argument]) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        #[cfg(test)]
        if self.gpu.broken_kernel.as_deref() == Some(self.name) {
            return Ok(());
        }
        if !self.was_launched.get() {
            // Drivers spell type names in their own ways, and a user's scan must not stop over that.
            if cfg!(test) {
                self.check_types(arguments)?;
            }
            if self.gpu.compiler.is_first_launch(&self.program, self.name) {
                self.gpu.expect_compiling();
            }
            self.was_launched.set(true);
        }
        self.set(arguments)?;
        self.gpu.count_launch();
        let queue = &self.gpu.queue;
        let global_size = [groups * group_size, 1, 1];
        let local_size = Some([group_size, 1, 1]);
        // SAFETY: the kernels are the crate's own, and each one's host file sizes the buffers that it is given.
        self.gpu.call(|| unsafe {
            cl::enqueue_kernel(queue, &self.kernel, 1, None, &global_size, local_size, NO_WAIT_LIST, NO_EVENT)
        })?;
        Ok(())
    }

    fn set(&self, arguments: &[&dyn Argument]) -> Result<()> {
        let mut settings = self.settings.borrow_mut();
        settings.resize_with(arguments.len(), Setting::default);
        for ((index, argument), setting) in (0..).zip(arguments).zip(settings.iter_mut()) {
            let value = argument.value();
            if setting.is(&value) {
                continue;
            }
            let raw = match value {
                Value::Memory(memory) => ArgVal::mem(memory),
                // SAFETY: the bytes outlive `set_kernel_arg`, which copies them.
                Value::Bytes(bytes) => unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) },
            };
            cl::set_kernel_arg(&self.kernel, index, raw)?;
            setting.change_to(&value);
        }
        Ok(())
    }

    fn check_types(&self, arguments: &[&dyn Argument]) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            if let Ok(KernelArgInfoResult::TypeName(declared)) =
                cl::get_kernel_arg_info(&self.kernel, index, KernelArgInfo::TypeName, None)
                && !argument.suits(declared.trim_start_matches("struct ").trim())
            {
                return Err(Error::Device(format!("argument {index} of {} is not a {declared}", self.name)));
            }
        }
        Ok(())
    }
}
