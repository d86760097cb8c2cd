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
//!
//! Images that a program has already become frames through [`Frame::from_units`] or [`Frame::from_metres`], and
//! [`Scanner::pose`] says where the camera is.

mod cli;
mod config;
mod error;
mod evaluation;
mod export;
mod files;
mod finish;
mod geometry;
mod gpu;
mod images;
mod interrupt;
mod map;
mod model;
mod odometry;
mod outputs;
mod packed;
mod progress;
mod render;
mod scan_file;
mod scanner;
mod schedule;
mod session;
mod source;
mod stand;
mod store;
#[cfg(test)]
mod testing;
mod threads;
mod viewer;
mod watchdog;

pub use cli::run_command_line;
pub use config::Config;
pub use error::{Error, Result};
pub use geometry::{Frame, Pinhole, StampedPose, Surface, SurfacePoint};
pub use odometry::Grade;
pub use scanner::Scanner;
pub use schedule::Schedule;
pub use source::{Frames, Source};
