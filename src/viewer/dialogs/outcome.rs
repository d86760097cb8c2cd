//! Where a dialog that asks for a path stands after one frame.

use std::path::PathBuf;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Undecided,
    Cancelled,
    Chosen(PathBuf),
}
