//! A flat whose layout varies with a seed: rooms on both sides of a corridor, with doors, windows, a skew wall, an L-shaped
//! room and a loop. Its rooms and openings are known exactly, so a plan can be measured against them.

mod building;
mod layout;
mod walk;

pub use layout::Layout;
pub use walk::Walk;
