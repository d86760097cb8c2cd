//! A bag's `tf` tree over the whole of its time.

use std::collections::BTreeMap;

use super::bag::{Bag, Topic};
use super::clock::DepthClock;
use super::messages::TfMessage;
use super::rig::pose_of;
use crate::geometry::Pose;
use crate::source::bytes::Parsed;
use crate::source::poses::{Key, PoseList};

pub const TF_KINDS: &[&str] = &["TFMessage", "tfMessage"];
/// This many take 1.4 GB.
const MAX_TRANSFORMS: usize = 20_000_000;
/// No tree is deeper than this, and the limit ends the walk round one that is a ring.
const MAX_DEPTH: usize = 64;

/// Whether a topic has fixed transforms, which each publisher sends once.
pub fn is_static(topic: &Topic) -> bool {
    TF_KINDS.contains(&topic.kind.as_str()) && topic.name.ends_with("static")
}

/// A pose, with the stamp in its message and the time at which that was recorded.
pub struct Sample {
    pub stated_s: f64,
    pub recorded_s: f64,
    pub pose: Pose,
}

/// Poses on the depth images' clock.
pub struct Timed {
    pub list: PoseList,
    /// This is true if their own stamps were of no use.
    pub uses_recorded_times: bool,
}

impl Timed {
    /// Returns `None` if there are no samples.
    pub fn new(samples: &[Sample], clock: DepthClock) -> Option<Self> {
        let is_shared = clock.is_shared([samples.first()?.stated_s, samples.last()?.stated_s]);
        let stamp_s =
            |sample: &Sample| if is_shared { sample.stated_s } else { sample.recorded_s + clock.lead_s };
        let rows = samples.iter().map(|sample| (stamp_s(sample), Some(sample.pose))).collect();
        Some(Self { list: PoseList::new(rows, Key::Time)?, uses_recorded_times: !is_shared })
    }
}

/// The pose of a frame in its parent.
enum Motion {
    Fixed(Pose),
    Moving(Timed),
}

struct Link {
    parent: String,
    motion: Motion,
}

/// Each frame's link to its parent, by the frame's name.
pub struct Tree(BTreeMap<String, Link>);

impl Tree {
    /// Where topics disagree about a frame, the static ones count first, and then `preferred`.
    pub fn read(bag: &Bag, preferred: &Topic, clock: DepthClock) -> Parsed<Self> {
        let mut topics: Vec<&Topic> = bag.of_kind(TF_KINDS).collect();
        topics.sort_by_key(|topic| (!is_static(topic), topic.name != preferred.name));
        Self::of_topics(bag, topics, clock)
    }

    pub fn of_static(bag: &Bag, clock: DepthClock) -> Parsed<Self> {
        Self::of_topics(bag, bag.of_kind(TF_KINDS).filter(|topic| is_static(topic)).collect(), clock)
    }

    fn of_topics(bag: &Bag, topics: Vec<&Topic>, clock: DepthClock) -> Parsed<Self> {
        let mut links = BTreeMap::new();
        for topic in topics {
            for (child, (parent, samples)) in samples_in(bag, topic)? {
                let Some(last) = samples.last() else { continue };
                // Older drivers publish fixed transforms on `/tf` over and over.
                let motion = if is_static(topic) || samples.iter().all(|sample| sample.pose == last.pose) {
                    Some(Motion::Fixed(last.pose))
                } else {
                    Timed::new(&samples, clock).map(Motion::Moving)
                };
                if let Some(motion) = motion {
                    links.entry(child).or_insert(Link { parent, motion });
                }
            }
        }
        Ok(Self(links))
    }

    /// Lists `frame` and the frames above it, with the root last.
    pub fn ancestry<'a>(&'a self, frame: &'a str) -> Vec<&'a str> {
        let parent = |frame: &&str| Some(self.0.get(*frame)?.parent.as_str());
        std::iter::successors(Some(frame), parent).take(MAX_DEPTH).collect()
    }

    /// Returns the way to the pose of the frame `inner` in the frame `outer`, if they are joined.
    pub fn chain(&self, outer: &str, inner: &str) -> Option<Chain<'_>> {
        let above_outer = self.ancestry(outer);
        let above_inner = self.ancestry(inner);
        let common = *above_inner.iter().find(|frame| above_outer.contains(frame))?;
        let motions = |frames: &[&str]| {
            let below = frames.iter().take_while(|frame| **frame != common);
            below.filter_map(|frame| Some(&self.0.get(*frame)?.motion)).collect()
        };
        Some(Chain { from_outer: motions(&above_outer), from_inner: motions(&above_inner) })
    }
}

/// Gathers a topic's transforms by their child, each with the first parent that it has. Damaged ones are left out.
fn samples_in(bag: &Bag, topic: &Topic) -> Parsed<BTreeMap<String, (String, Vec<Sample>)>> {
    let mut found: BTreeMap<String, (String, Vec<Sample>)> = BTreeMap::new();
    let mut count = 0;
    for (index, entry) in topic.entries.iter().enumerate() {
        let Ok(TfMessage { transforms }) = bag.decode(topic, index) else { continue };
        count += transforms.len();
        if count > MAX_TRANSFORMS {
            return Err(format!(
                "{} has more transforms than the limit of {MAX_TRANSFORMS}. Split the bag",
                topic.name
            ));
        }
        for stamped in transforms {
            let Some(pose) = pose_of(&stamped.transform) else { continue };
            let header = stamped.header;
            let (parent, samples) =
                found.entry(stamped.child_frame_id).or_insert_with(|| (header.frame_id.clone(), Vec::new()));
            if *parent == header.frame_id {
                samples.push(Sample { stated_s: header.stamp.seconds(), recorded_s: entry.time_s(), pose });
            }
        }
    }
    Ok(found)
}

/// The links from each of two frames up to the nearest frame that is above both.
#[derive(Default)]
pub struct Chain<'a> {
    from_outer: Vec<&'a Motion>,
    from_inner: Vec<&'a Motion>,
}

impl Chain<'_> {
    /// The pose of the inner frame in the outer, unless a link has none at that time.
    pub fn at(&self, stamp_s: f64) -> Option<Pose> {
        let climb = |motions: &[&Motion]| {
            let mut pose = Pose::identity();
            for motion in motions {
                pose = match motion {
                    Motion::Fixed(fixed) => fixed * pose,
                    Motion::Moving(timed) => timed.list.at(stamp_s)? * pose,
                };
            }
            Some(pose)
        };
        Some(climb(&self.from_outer)?.inv_mul(&climb(&self.from_inner)?))
    }

    /// The moving link that has the most poses, if any link moves.
    pub fn busiest(&self) -> Option<&Timed> {
        let moving = self.from_outer.iter().chain(&self.from_inner).filter_map(|motion| match motion {
            Motion::Fixed(_) => None,
            Motion::Moving(timed) => Some(timed),
        });
        moving.max_by_key(|timed| timed.list.poses.len())
    }
}
