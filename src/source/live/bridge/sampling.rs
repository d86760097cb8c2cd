//! Hearing a little of every topic that could be a camera's, until it is clear which to scan.

use std::path::Path;
use std::time::{Duration, Instant};

use super::session::Session;
use crate::source::live::driver::Request;
use crate::source::ros::{Receiver, Topic, is_worth_sampling, likeliest_images, unknown_poses};
use crate::threads::{guarded, locked};
use crate::{Error, Result};

/// An image topic that is not the likeliest is left once it has sent this many, since a camera's topics together can
/// swamp a network. The likeliest stay, since a driver may stop its camera when no one listens.
const SAMPLE_IMAGES: usize = 3;
/// Topics that stay silent are waited for this long after the first image, or this long if they could bring the
/// colour or some of the calibration.
const SHORT_WAIT: Duration = Duration::from_secs(1);
const LONG_WAIT: Duration = Duration::from_secs(4);
/// ROS can take a few seconds to connect a bridge to a driver, and the driver to start its camera.
const TIMEOUT: Duration = Duration::from_secs(8);
/// A sample that was not enough is tried again after this long.
const RETRY: Duration = Duration::from_millis(250);
/// A message names this many topics.
const MAX_NAMED: usize = 12;

pub fn sample(name: &Path, session: &mut Session, request: &Request) -> Result<Receiver> {
    let settings = request.settings;
    let refusal = |problem: String| Error::input(name, problem);
    let heard = session.heard.clone();
    let count = |topic: &Topic| locked(&heard).count(&topic.name);
    let is_wanted = |topic: &Topic| is_worth_sampling(topic, settings);
    let started = Instant::now();
    let mut first_image_at = None;
    let mut next_try = started;
    let mut failure = None;
    let mut likeliest = Vec::new();
    let mut topics_heard = 0;
    while started.elapsed() < TIMEOUT {
        if (request.is_called_off)() {
            return Err(Error::Cancelled);
        }
        session.listen().map_err(refusal)?;
        let topics_now = session.topics().filter(|topic| count(topic) > 0).count();
        if topics_now != topics_heard {
            topics_heard = topics_now;
            likeliest = guarded("reader", || Ok(likeliest_images(&locked(&heard), settings)))?;
        }
        let has_said_enough = |topic: &Topic| {
            topic.holds_images() && count(topic) >= SAMPLE_IMAGES && !likeliest.contains(&topic.name)
        };
        session.follow(|topic| is_wanted(topic) && !has_said_enough(topic)).map_err(refusal)?;

        if session.topics().all(|topic| !topic.holds_images() || count(topic) == 0) {
            continue;
        }
        let waited = first_image_at.get_or_insert_with(Instant::now).elapsed();
        let silent: Vec<&Topic> =
            session.topics().filter(|topic| is_wanted(topic) && count(topic) == 0).collect();
        // The second depth image gives the rate, and by then the topics that go with it have been advertised.
        let has_rate = likeliest.first().is_some_and(|depth| locked(&heard).count(depth) > 1);
        let is_due = waited > LONG_WAIT || (has_rate && (silent.is_empty() || waited > SHORT_WAIT));
        if !is_due || Instant::now() < next_try {
            continue;
        }
        let could_improve = |receiver: &Receiver| {
            let lacks_colour = settings.colour && !receiver.has_colour();
            receiver.awaits_colour()
                || silent
                    .iter()
                    .any(|topic| receiver.could_learn_from(topic) || (lacks_colour && topic.holds_images()))
        };
        let made = guarded("reader", || Receiver::new(name, &locked(&heard), settings));
        match made {
            Ok(receiver) if waited > LONG_WAIT || !could_improve(&receiver) => return Ok(receiver),
            Ok(_) => {}
            Err(error @ Error::Setting(_)) => return Err(error),
            Err(error) => failure = Some(error),
        }
        next_try = Instant::now() + RETRY;
    }
    let complaint =
        session.complaint.as_ref().map(|text| format!(". The bridge says: {text}")).unwrap_or_default();
    let problem = match failure {
        Some(Error::Input { problem, .. }) if !is_named_and_silent(session, &settings.depth_topic) => problem,
        _ => why_no_images(session, &settings.depth_topic),
    };
    let problem = unknown_poses(session.topics(), settings).unwrap_or(problem);
    Err(refusal(format!("{problem}{complaint}")))
}

fn is_named_and_silent(session: &Session, depth_topic: &str) -> bool {
    let heard = locked(&session.heard);
    !depth_topic.is_empty()
        && !session.topics().any(|topic| topic.is_called(depth_topic) && heard.count(&topic.name) > 0)
}

fn why_no_images(session: &Session, depth_topic: &str) -> String {
    let images: Vec<&Topic> =
        session.topics().filter(|topic| topic.holds_images() && topic.serialisation.is_some()).collect();
    let names: Vec<&str> = images.iter().take(MAX_NAMED).map(|topic| topic.name.as_str()).collect();
    let names = names.join(", ");
    if images.is_empty() {
        "it has no topic of sensor_msgs images in ROS's serialisation, and no other kind is supported. Start the camera's \
         ROS driver"
            .into()
    } else if !depth_topic.is_empty() && !images.iter().any(|topic| topic.is_called(depth_topic)) {
        format!("it has no image topic {depth_topic}. Its image topics are: {names}")
    } else {
        format!(
            "no depth image has come in {} s. Check the camera's driver. The image topics are: {names}",
            TIMEOUT.as_secs()
        )
    }
}
