//! Turns OpenCL C into programs. A text is compiled only if it is found neither in memory nor on disk.

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString};
use std::sync::Mutex;

use ocl_core::{self as cl, Context, ProgramInfo, ProgramInfoResult};

use super::cache;
use super::device::Device;
use crate::threads::locked;
use crate::watchdog::{Call, watched};
use crate::{Error, Result};

/// Without `-w`, PoCL prints a count of warnings to the user's terminal.
const BUILD_OPTIONS: &CStr = c"-cl-std=CL1.2 -cl-mad-enable -cl-kernel-arg-info -w";

pub struct Compiler {
    /// The programs that have been built in this context, by their text.
    programs: Mutex<HashMap<String, cl::Program>>,
    /// The kernels that have been launched, each by its program's address and its name.
    launched: Mutex<HashSet<(usize, &'static str)>>,
    context: Context,
    device: Device,
}

impl Compiler {
    pub fn new(context: &Context, device: &Device) -> Self {
        Self {
            programs: Mutex::default(),
            launched: Mutex::default(),
            context: context.clone(),
            device: device.clone(),
        }
    }

    pub fn program(&self, text: String) -> Result<cl::Program> {
        if let Some(program) = locked(&self.programs).get(&text) {
            return Ok(program.clone());
        }
        let program = watched(Call::Compiler, || self.load_or_compile(&text))?;
        locked(&self.programs).insert(text, program.clone());
        Ok(program)
    }

    /// Notes a launch of the kernel `name`. Returns whether it is the first in this context.
    pub fn is_first_launch(&self, program: &cl::Program, name: &'static str) -> bool {
        locked(&self.launched).insert((program.as_ptr().addr(), name))
    }

    fn load_or_compile(&self, text: &str) -> Result<cl::Program> {
        let Some(entry) = self.cache_entry(text) else { return self.compile(text) };
        if let Some(binary) = entry.load()
            && let Ok(program) = self.load(&binary)
        {
            return Ok(program);
        }
        let program = self.compile(text)?;
        if let Ok(ProgramInfoResult::Binaries(binaries)) =
            cl::get_program_info(&program, ProgramInfo::Binaries)
        {
            for binary in binaries.iter().filter(|binary| !binary.is_empty()) {
                entry.store(binary);
            }
        }
        Ok(program)
    }

    fn cache_entry(&self, text: &str) -> Option<cache::Entry> {
        // The tests check arguments against the kernels' declarations, which a binary need not keep.
        if cfg!(test) {
            return None;
        }
        let Device { name, platform, driver, .. } = &self.device;
        let key = format!("{name}\n{platform}\n{driver}\n{BUILD_OPTIONS:?}\n{text}");
        Some(cache::Entry::new(&cache::Entry::usual_folder()?, key))
    }

    fn load(&self, binary: &[u8]) -> cl::Result<cl::Program> {
        let program = cl::create_program_with_binary(&self.context, &[self.device.id], &[binary])?;
        self.build(&program)?;
        Ok(program)
    }

    fn compile(&self, text: &str) -> Result<cl::Program> {
        let source = CString::new(text).map_err(|error| Error::Device(error.to_string()))?;
        let program = cl::create_program_with_source(&self.context, &[source])?;
        if let Err(error) = self.build(&program) {
            return Err(Error::Device(format!(
                "{} could not build the kernels. Try another --device, or a newer driver. {error}",
                self.device.name
            )));
        }
        Ok(program)
    }

    fn build(&self, program: &cl::Program) -> cl::Result<()> {
        cl::build_program(program, Some(&[self.device.id]), &BUILD_OPTIONS.into(), None, None)
    }
}
