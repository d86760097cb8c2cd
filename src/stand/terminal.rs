//! Warnings and errors go to the terminal: they are for whoever runs the stand, not for visitors.

use std::io::{Write, stderr};

pub fn log(text: &str) {
    // The log may be on a disk that is full.
    let _ = writeln!(stderr(), "kiosk: {text}");
}
