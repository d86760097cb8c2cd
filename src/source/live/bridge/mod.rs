//! A camera with a ROS driver, behind a Foxglove bridge.
//!
//! A thread of its own empties the socket, so that a slow decoder drops stale images and builds up no delay.

mod address;
mod sampling;
mod session;
mod socket;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, TryRecvError, bounded};

use super::driver::{Attached, Driver, Kind, Link, News, Request};
use crate::config::UsePoses;
use crate::geometry::{Calibration, Frame};
use crate::source::bytes::Parsed;
use crate::source::description::Description;
use crate::source::ros::{Heard, Receiver, Topic};
use crate::threads::{Worker, guarded, locked};
use crate::{Error, Result};
use address::Address;
pub use address::is_address;
use session::{Session, printable};
use socket::Socket;

const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// Frames that have fallen behind their own clock by this much are queueing at the bridge.
const MAX_LAG_S: f64 = 2.0;
const LAGGING: &str = "the frames come later and later, as if the network were too slow for them. Name the compressed \
    topics with --depth-topic and --colour-topic, or lower the camera's resolution";

pub struct Bridge {
    address: Address,
    /// This is `--poses` as the first connection spelt it out, so that all have the same world.
    poses: OnceLock<String>,
}

impl Bridge {
    pub fn at(address: &str) -> Result<Self> {
        Ok(Self { address: Address::parse(address)?, poses: OnceLock::new() })
    }
}

impl Driver for Bridge {
    /// Only connecting tells whether it is there.
    fn attached(&self) -> Vec<Attached> {
        vec![Attached {
            kind: Kind::Bridge,
            name: "Foxglove bridge".into(),
            serial: self.address.url.clone(),
            ..Attached::default()
        }]
    }

    fn why_none(&self) -> String {
        format!("nothing answers at {}", self.address.url)
    }

    fn connect(&self, _camera: &Attached, request: &Request) -> Result<Box<dyn Link>> {
        let mut settings = request.settings.clone();
        if Path::new(&settings.poses).exists()
            || (settings.poses.is_empty() && settings.use_poses == UsePoses::Fixed)
        {
            return Err(Error::Setting(
                "a bridge's poses come from one of its topics. Give one, as in --poses /odom".into(),
            ));
        }
        let name = Path::new(&self.address.url);
        let socket = Socket::connect(&self.address, request.is_called_off)
            .map_err(|problem| Error::input(name, problem))?;
        let mut session = Session::new(socket.ok_or(Error::Cancelled)?);
        if let Some(settled) = self.poses.get() {
            settings.poses = settled.clone();
        }
        let receiver = sampling::sample(name, &mut session, &Request { settings: &settings, ..*request })?;
        if let Some(settled) = &receiver.description.poses {
            self.poses.get_or_init(|| settled.clone());
        }
        Ok(Box::new(Streaming::start(&self.address.url, session, receiver)?))
    }
}

struct Streaming {
    url: String,
    receiver: Receiver,
    heard: Arc<Mutex<Heard>>,
    /// The listener says here why it has ended.
    ending: crossbeam_channel::Receiver<String>,
    /// This is the frame that has come soonest after its stamp, and when it came.
    promptest: Option<(f64, Instant)>,
    has_warned_of_lag: bool,
    has_warned_of_damage: bool,
    /// Dropping this sender ends the listener.
    _wanted: Sender<()>,
    _listener: Worker,
}

/// Takes in the messages of the topics `names`, until the connection fails or `wanted` closes.
fn listen(mut session: Session, names: &[String], wanted: &crossbeam_channel::Receiver<()>) -> Parsed<()> {
    let is_needed = |topic: &Topic| names.contains(&topic.name);
    session.follow(is_needed)?;
    locked(&session.heard).keep_only(is_needed);
    while wanted.try_recv() != Err(TryRecvError::Disconnected) {
        // A driver that restarts advertises its topics anew.
        if session.listen()? {
            session.follow(is_needed)?;
        }
    }
    Ok(())
}

impl Streaming {
    fn start(url: &str, session: Session, receiver: Receiver) -> Result<Self> {
        let names: Vec<String> =
            session.topics().filter(|topic| receiver.needs(topic)).map(|topic| topic.name.clone()).collect();
        let heard = session.heard.clone();
        let (wanted, still_wanted) = bounded(0);
        let (ended, ending) = bounded(1);
        let listener = Worker::spawn("bridge", move || {
            if let Err(error) =
                guarded("bridge", || listen(session, &names, &still_wanted).map_err(Error::Camera))
            {
                let _ = ended.send(error.to_string());
            }
        })?;
        Ok(Self {
            url: url.into(),
            receiver,
            heard,
            ending,
            promptest: None,
            has_warned_of_lag: false,
            has_warned_of_damage: false,
            _wanted: wanted,
            _listener: listener,
        })
    }

    fn watch_lag(&mut self, stamp_s: f64) {
        let lag_s =
            self.promptest.map_or(0.0, |(then_s, then)| then.elapsed().as_secs_f64() - (stamp_s - then_s));
        // A stamp that goes back is a new start of the camera's clock.
        if lag_s <= 0.0 || self.promptest.is_some_and(|(then_s, _)| stamp_s <= then_s) {
            self.promptest = Some((stamp_s, Instant::now()));
        } else if lag_s > MAX_LAG_S && !self.has_warned_of_lag {
            self.has_warned_of_lag = true;
            self.receiver.warnings.push(LAGGING.into());
        }
    }
}

impl Link for Streaming {
    fn calibration(&self) -> Calibration {
        *self.receiver.calibration
    }

    fn rate_hz(&self) -> f64 {
        self.receiver.rate_hz()
    }

    fn notes(&self) -> Vec<String> {
        self.description().map(|description| description.notes).unwrap_or_default()
    }

    fn description(&self) -> Option<Description> {
        let mut description = self.receiver.description.clone();
        // A note can quote a message.
        for note in description.notes.iter_mut().chain(&mut description.warnings) {
            *note = printable(note);
        }
        description.duration_s = None;
        for stream in [&mut description.depth].into_iter().chain(&mut description.colour) {
            stream.frames = None;
        }
        Some(description)
    }

    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>> {
        let deadline = Instant::now() + timeout;
        while Instant::now() < deadline {
            match guarded("decoder", || Ok(self.receiver.frame(&self.heard)))? {
                Some(Ok(frame)) if frame.depth.size() != frame.calibration.depth.size() => {
                    return Err(Error::input(&self.url, "the depth images have changed their size"));
                }
                Some(Ok(frame)) => {
                    self.watch_lag(frame.stamp_s);
                    return Ok(Some(frame));
                }
                Some(Err(problem)) if !self.has_warned_of_damage => {
                    self.has_warned_of_damage = true;
                    self.receiver
                        .warnings
                        .push(format!("skipping damaged frames, such as {}", printable(&problem)));
                }
                Some(Err(_)) => {}
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
        // What came before the end is used first.
        if !self.receiver.is_waiting(&locked(&self.heard))
            && let Ok(problem) = self.ending.try_recv()
        {
            return Err(Error::input(&self.url, problem));
        }
        Ok(None)
    }

    fn has_gone(&self) -> bool {
        false
    }

    fn news(&mut self) -> News {
        News {
            warnings: std::mem::take(&mut self.receiver.warnings),
            dropped: std::mem::take(&mut self.receiver.dropped),
        }
    }
}
