//! Version 1 of the two JSON records.

mod convert;
mod schema;

pub use convert::{from_file, to_file};
pub use schema::{Manifest, Mapping};
