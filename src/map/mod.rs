//! Where has the camera been? Keyframes, recognising places, and closing loops; `docs/architecture.md` has the method.
//!
//! [`Map`] is the scanner thread's side. It keeps the path and some of the frames, and hands each keyframe to the
//! back end, a thread that links it to others in a pose graph. When the graph's solution is far enough from the
//! poses that the model was fused with, the map offers a [`Replay`] of the kept frames under better ones.

mod album;
mod appearance;
mod atlas;
mod backend;
mod culling;
mod edge;
pub mod features;
mod graph;
mod gravity;
mod inspect;
mod joining;
mod journal;
mod linking;
mod owner;
mod places;
mod recognise;
mod refine;
mod relocalise;
mod replay;
mod rigid;
mod rivals;
mod sighting;
mod sparse;
mod state;
mod two_views;

pub use atlas::{Atlas, KeptFrame, Keyframe, MAX_REPEATS, Step};
pub use edge::Edge;
pub use graph::{Graph, Solved};
pub use gravity::Gravity;
pub use inspect::{FeatureView, Outline};
pub use joining::PickedJoin;
pub use journal::{Entry, Journal};
pub use owner::Map;
pub use replay::Replay;
pub use rigid::best_motion;
pub use state::{Keeping, Links, MapState, SavedMap};
