//! Programs: kernel sources put together with the shared headers and the host's constants.

use ocl_core as cl;

use super::{Gpu, Kernel, WorkShape};
use crate::Result;

const HEADERS: [&str; 2] = [include_str!("../../kernels/lanes.cl"), include_str!("../../kernels/common.cl")];

/// A built program. Its kernels run on the queue that it was built with.
pub struct Program {
    gpu: Gpu,
    program: cl::Program,
}

impl Program {
    /// Builds `sources` after the shared headers, with `defines` as macros.
    pub fn build(gpu: &Gpu, sources: &[&str], defines: &[(&str, String)]) -> Result<Self> {
        let WorkShape { lanes, work_group_size, .. } = gpu.shape;
        let mut text = format!("#define LANES {lanes}\n#define MAX_GROUP_SIZE {work_group_size}\n");
        for (name, value) in defines {
            text.push_str(&format!("#define {name} ({value})\n"));
        }
        for source in HEADERS.iter().chain(sources) {
            text.push_str(source);
        }
        Ok(Self { gpu: gpu.clone(), program: gpu.compiler.program(text)? })
    }

    /// The same program, with kernels that run on another queue of its context.
    pub fn on(&self, gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), program: self.program.clone() }
    }

    pub fn kernel(&self, name: &'static str) -> Result<Kernel> {
        Kernel::new(&self.gpu, &self.program, name)
    }
}

/// Writes `value` as an OpenCL C `float` literal, for a define.
pub fn float(value: f32) -> String {
    format!("{value:e}f")
}
