//! What is there?

pub mod blocks;
pub mod evidence;
pub mod volume;
