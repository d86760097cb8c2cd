//! What a capture thread sends to the scanner.

use crate::{Error, Frame};

/// One item from a capture thread. The channel closes after the last one.
pub enum Captured {
    Frame(Frame),
    /// A frame could not be read; more may follow.
    Skipped(Error),
    /// The user should know this, but it costs no frame.
    Warning(String),
    /// Nothing more will come.
    Failed(Error),
}
