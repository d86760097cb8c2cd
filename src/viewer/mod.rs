//! The window and the kiosk. Each draws the scanner's latest snapshot, and sends it commands.
//!
//! `window` owns the state and puts the parts on screen: `panels`, the 3D `view` and `dialogs`. A part is given
//! what it needs, and asks for the rest through `actions`. No part knows the window.

mod actions;
mod choices;
mod dialogs;
mod kiosk;
mod launch;
mod memory;
mod panels;
mod theme;
mod view;
mod window;

pub use launch::{run, run_kiosk};
