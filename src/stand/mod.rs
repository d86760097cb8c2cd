//! All of the kiosk that needs no window: its supervisor, its web server, what it keeps, and what it says.
//!
//! `--kiosk` is two processes. The first touches no driver: it serves the links, and starts the second again whenever
//! that dies or falls silent. The second has the window, the camera and the scanner, and writes the links' files.

pub mod awake;
pub mod kept;
pub mod links;
pub mod pulse;
pub mod seat;
mod server;
pub mod sounds;
pub mod supervisor;
mod terminal;
pub mod texts;
pub mod turn;

pub use terminal::log;
