//! The depth camera's poses from an odometry, pose, path or `tf` topic, carried to its optical frame.

use super::bag::{Bag, Topic};
use super::clock::DepthClock;
use super::extras::POSE_OF_KEY;
use super::messages::{Path, PoseStamped, TransformStamped};
use super::rig::pose_of;
use super::tf::{Chain, Sample, TF_KINDS, Timed, Tree};
use crate::geometry::{Pose, StampedPose, body_from_optical};
use crate::source::bytes::Parsed;
use crate::source::contents::Interpretation;
use crate::source::poses::{Key, PoseList};

const KINDS: &[&str] = &[
    "Odometry",
    "PoseStamped",
    "PoseWithCovarianceStamped",
    "TransformStamped",
    "Path",
    TF_KINDS[0],
    TF_KINDS[1],
];
/// This is the name that ROS gives to a robot's body.
const BODY_FRAME: &str = "base_link";
/// No more frames than this are tried for poses that do not say whose they are.
const MAX_GUESSES: usize = 6;

/// Splits `TOPIC` or `TOPIC:FRAME`.
pub fn topic_and_frame(wanted: &str) -> (&str, &str) {
    let (name, frame) = wanted.split_once(':').unwrap_or((wanted, ""));
    (name, frame.trim_start_matches('/'))
}

pub fn holds_poses(topic: &Topic) -> bool {
    KINDS.contains(&topic.kind.as_str())
}

/// Whether `topic` is the topic of poses that `wanted` names.
pub fn is_wanted(topic: &Topic, wanted: &str) -> bool {
    holds_poses(topic) && topic.is_called(topic_and_frame(wanted).0)
}

fn find<'a>(bag: &'a Bag, wanted: &str) -> Parsed<&'a Topic> {
    bag.topics().find(|topic| is_wanted(topic, wanted)).ok_or_else(|| no_such_topic(bag, wanted))
}

/// Spells out `wanted` for a live source, whose bag has only the last few seconds, so that [`at`] means the same by it
/// whatever comes and goes. Also returns notes. There is no path yet to test a guess on, so none is made.
pub fn settle(bag: &Bag, wanted: &str, camera: &str, clock: DepthClock) -> Parsed<(String, Vec<String>)> {
    let topic = find(bag, wanted)?;
    let name = &topic.name;
    let tree = Tree::read(bag, topic, clock)?;
    if !TF_KINDS.contains(&topic.kind.as_str()) {
        return match &read(bag, wanted, camera, clock)?[..] {
            [only] => Ok((wanted.into(), only.notes.clone())),
            _ => Err(format!(
                "it is not known where the depth camera sits on what {name} has the poses of. Give --poses {name}:FRAME, \
                 with the one of these that they are of: {}",
                tree.ancestry(camera).join(", ")
            )),
        };
    }
    let mut notes = Vec::new();
    let world = world_of(&tree, name, topic_and_frame(wanted).1, camera, &mut notes);
    tree.chain(world, camera).ok_or_else(|| not_joined(&tree, world, camera))?;
    if Tree::of_static(bag, clock)?.chain(world, camera).is_some() {
        return Err(format!(
            "{world} is fixed to the depth camera. Start the odometry, or name another frame as {name}:FRAME"
        ));
    }
    Ok((format!("{name}:{world}"), notes))
}

/// The camera's pose at one time, by a topic that [`settle`] has spelt out. Unlike [`read`], it takes a camera that
/// stands still.
pub fn at(bag: &Bag, settled: &str, camera: &str, clock: DepthClock, stamp_s: f64) -> Option<Pose> {
    let topic = find(bag, settled).ok()?;
    if TF_KINDS.contains(&topic.kind.as_str()) {
        return Tree::read(bag, topic, clock).ok()?.chain(topic_and_frame(settled).1, camera)?.at(stamp_s);
    }
    let [only] = &read(bag, settled, camera, clock).ok()?[..] else { return None };
    only.list.at(stamp_s)
}

/// `wanted` is `TOPIC` or `TOPIC:FRAME`, and `camera` is the depth images' frame. The likeliest result is first.
pub fn read(bag: &Bag, wanted: &str, camera: &str, clock: DepthClock) -> Parsed<Vec<Interpretation>> {
    let (_, frame) = topic_and_frame(wanted);
    let topic = find(bag, wanted)?;
    let tree = Tree::read(bag, topic, clock)?;
    if TF_KINDS.contains(&topic.kind.as_str()) {
        return Ok(vec![from_tree(&tree, &topic.name, frame, camera)?]);
    }

    let Messages { samples, subject } = messages_in(bag, topic);
    let timed = Timed::new(&samples, clock).ok_or_else(|| {
        format!("every pose in {} is damaged, NaN or without a rotation. Name another topic", topic.name)
    })?;
    let poses = Poses { name: &topic.name, timed };
    if !frame.is_empty() {
        let chain = tree.chain(frame, camera).ok_or_else(|| not_joined(&tree, frame, camera))?;
        return Ok(vec![poses.through(&chain, None)?]);
    }
    if subject.is_empty() {
        return poses.of_unknown_frame(&tree, camera);
    }
    match tree.chain(&subject, camera) {
        Some(chain) => Ok(vec![poses.through(&chain, None)?]),
        None => poses.without_mount(&format!("no transform joins {subject} to the depth camera")),
    }
}

fn no_such_topic(bag: &Bag, wanted: &str) -> String {
    let names: Vec<&str> = bag.of_kind(KINDS).map(|topic| topic.name.as_str()).collect();
    let problem = format!("--poses {wanted} is neither a file nor one of its topics of poses");
    if names.is_empty() {
        return format!("{problem}. It has no odometry, pose or tf topic, so give a file");
    }
    format!("{problem}. Those are: {}", names.join(", "))
}

fn not_joined(tree: &Tree, frame: &str, camera: &str) -> String {
    format!(
        "no transform joins {frame} to the depth camera. Name one of: {}",
        tree.ancestry(camera).join(", ")
    )
}

/// The note for poses whose own stamps were of no use, if they were.
fn clock_note(name: &str, timed: &Timed) -> Option<String> {
    let note =
        format!("{name} is not stamped by the depth images' clock, so the times of recording are used");
    timed.uses_recorded_times.then_some(note)
}

/// The frame `wanted` or, if that is empty, the root of the camera's tree. `name` is the topic's.
fn world_of<'a>(
    tree: &'a Tree,
    name: &str,
    wanted: &'a str,
    camera: &'a str,
    notes: &mut Vec<String>,
) -> &'a str {
    if !wanted.is_empty() {
        return wanted;
    }
    let root = tree.ancestry(camera).pop().unwrap_or(camera);
    notes.push(format!("the poses are in the frame {root}; --poses {name}:FRAME picks another"));
    root
}

fn from_tree(tree: &Tree, name: &str, world: &str, camera: &str) -> Parsed<Interpretation> {
    let mut notes = Vec::new();
    let world = world_of(tree, name, world, camera, &mut notes);
    let chain = tree.chain(world, camera).ok_or_else(|| not_joined(tree, world, camera))?;
    let busiest = chain.busiest().ok_or_else(|| {
        format!(
            "in {name}, nothing moves between {world:?} and the depth camera's frame {camera:?}. Name an odometry \
             or pose topic, or another frame as {name}:FRAME"
        )
    })?;
    notes.extend(clock_note(name, busiest));
    let rows = busiest.list.poses.iter().map(|pose| (pose.stamp_s, chain.at(pose.stamp_s)));
    Ok(Interpretation { list: list_of(name, rows.collect())?, notes })
}

fn list_of(name: &str, rows: Vec<(f64, Option<Pose>)>) -> Parsed<PoseList> {
    PoseList::new(rows, Key::Time).ok_or_else(|| {
        format!(
            "the transforms from {name} to the depth camera are never all known at once. Name another topic"
        )
    })
}

#[derive(Default)]
struct Messages {
    samples: Vec<Sample>,
    /// This is the frame whose poses they are. It is empty if the topic does not say.
    subject: String,
}

/// Damaged messages are left out, and so are those with no rotation, which is how odometry says that it is lost.
fn messages_in(bag: &Bag, topic: &Topic) -> Messages {
    let mut found = Messages::default();
    let mut add = |PoseStamped { header, pose }, recorded_s: Option<f64>| {
        let stated_s = header.stamp.seconds();
        let recorded_s = recorded_s.unwrap_or(stated_s);
        found.samples.extend(pose_of(&pose).map(|pose| Sample { stated_s, recorded_s, pose }));
    };
    if topic.kind == "Path" {
        // Each message has the whole path so far, and the last has all of its corrections.
        let last = (0..topic.entries.len()).rev().find_map(|index| bag.decode::<Path>(topic, index).ok());
        for pose in last.into_iter().flat_map(|path| path.poses) {
            add(pose, None);
        }
        return found;
    }
    // An `Odometry` starts as a `TransformStamped` does, and a pose's covariance comes after it.
    let names_subject = ["Odometry", "TransformStamped"].contains(&topic.kind.as_str());
    let mut subject = topic.metadata.get(POSE_OF_KEY).cloned().unwrap_or_default();
    for (index, entry) in topic.entries.iter().enumerate() {
        if !names_subject {
            if let Ok(pose) = bag.decode(topic, index) {
                add(pose, Some(entry.time_s()));
            }
        } else if let Ok(TransformStamped { header, child_frame_id, transform }) = bag.decode(topic, index) {
            subject = child_frame_id;
            add(PoseStamped { header, pose: transform }, Some(entry.time_s()));
        }
    }
    Messages { subject, ..found }
}

/// A topic's poses, of whatever frame they are.
struct Poses<'a> {
    name: &'a str,
    timed: Timed,
}

impl Poses<'_> {
    fn through(&self, chain: &Chain, note: Option<String>) -> Parsed<Interpretation> {
        let carried = |&StampedPose { stamp_s, world_from_camera: pose }: &StampedPose| {
            (stamp_s, chain.at(stamp_s).map(|mount| pose * mount))
        };
        let list = list_of(self.name, self.timed.list.poses.iter().map(carried).collect())?;
        Ok(Interpretation {
            list,
            notes: note.into_iter().chain(clock_note(self.name, &self.timed)).collect(),
        })
    }

    /// With nothing known of where the camera sits, the poses are its own or those of a body that it looks out of.
    fn without_mount(&self, why: &str) -> Parsed<Vec<Interpretation>> {
        let note =
            |whose: &str| Some(format!("{why}, so the poses of {} are taken to be {whose}", self.name));
        let mut body = self.through(&Chain::default(), note("the camera's, with x forward and z up"))?;
        body.list.convert(|pose| pose * body_from_optical());
        let optical = self.through(&Chain::default(), note("the camera's, with z forward and y down"))?;
        Ok(vec![body, optical])
    }

    /// The poses may be those of a robot's body, or of any frame that the camera is fixed to.
    fn of_unknown_frame(&self, tree: &Tree, camera: &str) -> Parsed<Vec<Interpretation>> {
        let is_fixed_to =
            |frame: &&str| tree.chain(frame, camera).is_some_and(|chain| chain.busiest().is_none());
        let mut frames: Vec<&str> =
            tree.ancestry(camera).into_iter().filter(is_fixed_to).take(MAX_GUESSES).collect();
        frames.retain(|frame| *frame != BODY_FRAME);
        frames.push(BODY_FRAME);
        let mut guesses = Vec::new();
        for frame in frames.into_iter().rev() {
            let Some(chain) = tree.chain(frame, camera) else { continue };
            let name = self.name;
            let note = format!(
                "the poses of {name} are taken to be those of {frame}; --poses {name}:FRAME names another"
            );
            guesses.push(self.through(&chain, Some(note))?);
        }
        if guesses.len() > 1 {
            return Ok(guesses);
        }
        self.without_mount("no transform says what the depth camera is fixed to")
    }
}
