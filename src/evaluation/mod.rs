//! Measuring a trajectory against the true one, as the TUM RGB-D benchmark does.

mod chart;
mod comparison;
mod errors;
mod pairing;
pub mod plot;
#[cfg(test)]
mod tests;

pub use comparison::{Figures, evaluate};
