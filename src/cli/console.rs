//! Messages for the person at the terminal. They go to stderr, since stdout is for results.

use std::io::{self, Write};

pub const SOURCE_HELP: &str =
    "A recording, `camera`, `camera:SERIAL`, `ws://HOST:PORT`, `demo` or `demo:SCENE`";

/// Prints a line. Unlike `eprintln!`, it does not panic when stderr is closed.
pub fn say(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

pub fn warn_of(warnings: &[String]) {
    for warning in warnings {
        say(&format!("warning: {warning}"));
    }
}
