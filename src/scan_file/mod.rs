//! The saved form of a scan, a `.dlscan` file. `docs/files.md` describes it.
//!
//! Each version of the format has a module of frozen types, converted to and from the engine's. No type of the
//! engine is serialised, so changing one cannot change the file.

mod blocks;
mod check;
mod container;
mod file;
mod saved;
mod v1;
mod v2;
mod v3;

pub use container::{is_scan, refuse_other_file};
pub use file::{ScanFile, write};
pub use saved::SavedScan;

#[cfg(test)]
pub use container::write_record;
