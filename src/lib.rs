//! Real-time RGB-D SLAM: a coloured 3D model from a depth camera, on any OpenCL device.
//!
//! Open a [`Source`], give its frames to a [`Scanner`], and read the results:
//!
//! ```
//! use depthloom::{Config, Scanner, Source};
//!
//! let mut config = Config::default();
//! config.set(["source.frames=3", "volume.voxel_m=0.02"])?;
//! let source = Source::open("demo", &config)?;
//! let mut scanner = Scanner::new(&config)?;
//! for frame in source.frames()? {
//!     scanner.process(&frame?)?;
//! }
//! scanner.finish()?;
//! assert_eq!(scanner.trajectory().len(), 3);
//! assert!(!scanner.mesh()?.triangles().is_empty());
//! # Ok::<(), depthloom::Error>(())
//! ```

mod blocks;
mod cli;
mod config;
mod error;
mod evidence;
mod features;
mod files;
mod geometry;
mod gpu;
mod images;
mod mapping;
mod pipeline;
mod prepare;
mod progress;
mod render;
mod scanner;
mod source;
mod store;
mod surface;
#[cfg(test)]
mod testing;
mod threads;
mod tracking;
mod viewer;
mod volume;

pub use cli::run_command_line;
pub use config::Config;
pub use error::{Error, Result};
pub use geometry::{Frame, StampedPose};
pub use scanner::Scanner;
pub use source::{Frames, Source};
pub use surface::{Surface, SurfacePoint};
pub use tracking::Grade;
