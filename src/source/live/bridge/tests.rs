mod server;

use std::io::{Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::source::Captured;
use crate::source::recorder::Recorder;
use crate::testing::{config, fixture, pose_error, room};
use crate::{Frames, Source};
use server::{Client, NEW_PROTOCOL, OLD_PROTOCOL, Recorded, Server, messages_of};

fn connect(server: &Server, settings: &[&str]) -> Result<Box<dyn Link>> {
    let bridge = Bridge::at(&server.url())?;
    let request = Request { settings: &config(settings).settings.source, is_called_off: &|| false };
    bridge.connect(&bridge.attached()[0], &request)
}

/// The frames up to the one stamped `last_s`.
fn frames_until(link: &mut dyn Link, last_s: f64) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    while frames.last().is_none_or(|last| last.stamp_s < last_s - 1e-6) {
        frames.push(link.next(Duration::from_secs(30)).unwrap().expect("the last frame did not come"));
    }
    frames
}

fn frames_in(path: &Path, settings: &[&str]) -> Vec<Frame> {
    Source::open(path, &config(settings)).unwrap().frames().unwrap().map(Result::unwrap).collect()
}

/// Serves a recording, and pairs each frame that comes with the same frame from the file.
fn served_and_read(name: &str, protocol: &'static str, settings: &[&str]) -> Vec<[Frame; 2]> {
    let expected = frames_in(&fixture(name), settings);
    let messages = messages_of(&fixture(name));
    let server = Server::new();
    server.take(move |stream| {
        let mut client = Client::greet(stream, protocol, &messages);
        client.play(&messages);
        client.linger();
    });
    let served = frames_until(connect(&server, settings).unwrap().as_mut(), expected.last().unwrap().stamp_s);
    let same = |frame: &Frame| expected.iter().find(|other| other.stamp_s == frame.stamp_s).unwrap().clone();
    served.into_iter().map(|frame| [same(&frame), frame]).collect()
}

#[test]
fn either_generation_of_bridge_gives_the_frames_of_the_file() {
    for protocol in [NEW_PROTOCOL, OLD_PROTOCOL] {
        let pairs = served_and_read("ros2.mcap", protocol, &[]);
        for [read, served] in &pairs {
            assert_eq!(served.calibration, read.calibration);
            assert_eq!(served.depth.bytes(), read.depth.bytes());
        }
        assert!(pairs.iter().any(|[_, served]| served.colour.is_some()), "no frame has colour");
        let paired_alike = pairs.iter().filter(|[read, served]| served.colour == read.colour).count();
        assert!(2 * paired_alike > pairs.len(), "{paired_alike} of {} have the file's colour", pairs.len());
    }
}

#[test]
fn poses_and_the_imu_are_those_of_the_bag() {
    for poses in ["source.poses=/odom", "source.poses=/tf", "source.poses=pose:base_link"] {
        let pairs = served_and_read("robot.db3", NEW_PROTOCOL, &[poses]);
        let [read, served] = pairs.last().unwrap();
        let (metres, degrees) = pose_error(&served.given_pose.unwrap(), &read.given_pose.unwrap());
        assert!(metres < 1e-6, "{poses}: {metres} m");
        assert!(degrees < 1e-4, "{poses}: {degrees} degrees");
        assert_eq!(served.down, read.down);
        let rate_near =
            |frame: &Frame| *frame.imu.as_ref().unwrap().between(0.0, frame.stamp_s).rates.last().unwrap();
        assert_eq!(rate_near(served), rate_near(read));
    }
}

#[test]
fn poses_whose_frame_would_be_a_guess_are_refused() {
    let cases = [
        ("/pose", "", "Give --poses /pose:FRAME"),
        ("/odom", "/tf_static", "Give --poses /odom:FRAME"),
        ("/tf:base_link", "", "base_link is fixed to the depth camera"),
    ];
    std::thread::scope(|scope| {
        for (poses, missing_topic, cause) in cases {
            scope.spawn(move || {
                let mut messages = messages_of(&fixture("robot.db3"));
                messages.retain(|message| message.topic != missing_topic);
                let server = Server::new();
                server.play(&messages, Client::linger);
                let refusal =
                    connect(&server, &[&format!("source.poses={poses}")]).err().unwrap().to_string();
                assert!(refusal.contains(cause), "{refusal}");
            });
        }
    });
}

#[test]
fn odometry_that_stops_leaves_frames_with_no_pose_and_not_with_the_mounts() {
    let messages = messages_of(&fixture("robot.db3"));
    let last_depth = messages.iter().rfind(|message| is_depth(message)).unwrap().clone();
    let other_transforms = messages.iter().find(|message| message.topic == "/tf_static").unwrap().clone();
    let server = Server::new();
    let (go, wait) = bounded(1);
    server.play(&messages, move |mut client| {
        wait.recv_timeout(Duration::from_secs(60)).unwrap();
        while client.obey(Duration::from_millis(100)) {}
        for seconds in [5, 6] {
            let time_ns = last_depth.time_ns + seconds * 1_000_000_000;
            client.send(&Recorded { topic: "/tf".into(), time_ns, ..other_transforms.clone() });
        }
        client.send(&last_depth);
        client.linger();
    });
    let mut link = connect(&server, &["source.poses=/tf"]).unwrap();
    assert_eq!(link.description().unwrap().poses.unwrap(), "/tf:odom");
    frames_until(link.as_mut(), frames_in(&fixture("robot.db3"), &[]).last().unwrap().stamp_s);
    go.send(()).unwrap();
    assert_eq!(link.next(Duration::from_secs(30)).unwrap().unwrap().given_pose, None);
}

#[test]
fn calibration_that_comes_late_is_waited_for_and_the_images_stay_subscribed() {
    let messages = messages_of(&fixture("ros2.mcap"));
    let (late, early): (Vec<Recorded>, Vec<Recorded>) =
        messages.iter().cloned().partition(|message| message.topic == "/tf_static");
    let server = Server::new();
    let (tell, told) = bounded(1);
    server.take(move |stream| {
        let mut client = Client::greet(stream, NEW_PROTOCOL, &messages);
        client.play(&early);
        while client.obey(Duration::from_millis(1300)) {}
        tell.send(
            early
                .iter()
                .filter(|message| is_depth(message))
                .any(|message| client.subscriptions.contains_key(&message.topic)),
        )
        .unwrap();
        client.play(&late);
        client.linger();
    });
    let link = connect(&server, &[]).unwrap();
    assert_eq!(link.calibration(), *frames_in(&fixture("ros2.mcap"), &[])[0].calibration);
    assert!(told.recv().unwrap(), "depth was left while it waited");
}

/// The messages of a recording of the demo's room.
fn recorded_room(frames: usize) -> Vec<Recorded> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("room.mcap");
    let recorder = Recorder::create(&path).unwrap();
    for frame in room([64, 48], frames).all_frames() {
        assert!(recorder.feeder.push(&frame), "the recorder has failed");
    }
    recorder.finish().unwrap();
    messages_of(&path)
}

fn is_depth(message: &Recorded) -> bool {
    message.schema.ends_with("Image") && message.topic.contains("depth")
}

#[test]
fn only_the_chosen_topics_stay_subscribed_and_a_backlog_is_dropped() {
    let mut messages = recorded_room(60);
    let others: Vec<Recorded> = messages.iter().filter(|message| is_depth(message)).cloned().collect();
    for topic in ["/camera/infra1/image", "/camera/aligned_depth_to_color/image_raw"] {
        messages.extend(others.iter().map(|message| Recorded { topic: topic.into(), ..message.clone() }));
    }
    messages.sort_by_key(|message| message.time_ns);
    let server = Server::new();
    let (early, late) = messages.split_at(messages.len() / 3);
    let late = late.to_vec();
    let (tell, told) = bounded(1);
    let (go, wait) = bounded(1);
    server.play(early, move |mut client| {
        while client.subscriptions.keys().any(|topic| topic.ends_with("camera_info"))
            && client.obey(Duration::from_secs(30))
        {}
        while client.obey(Duration::from_millis(300)) {}
        wait.recv_timeout(Duration::from_secs(60)).unwrap();
        for message in &late {
            client.send(message);
        }
        // The answer to this shows that all before it has been taken in.
        client.say(tungstenite::Message::Ping(Default::default()));
        client.obey(Duration::from_secs(30));
        tell.send(client.subscriptions.keys().cloned().collect::<Vec<_>>()).unwrap();
        client.linger();
    });
    let mut link = connect(&server, &[]).unwrap();
    frames_until(link.as_mut(), 0.0);
    go.send(()).unwrap();
    let mut subscribed = told.recv_timeout(Duration::from_secs(60)).unwrap();
    subscribed.sort();
    assert_eq!(subscribed, ["/camera/accel/filtered", "/camera/color/image_raw", "/camera/depth/image_raw"]);
    let taken = frames_until(link.as_mut(), 59.0 / 30.0).len();
    assert!(taken <= 32, "{taken} frames were taken");
    let dropped = link.news().dropped;
    assert!(taken + dropped >= 39, "{taken} frames were taken, and {dropped} counted as dropped");
}

/// Skips frames and other messages, up to a warning that has `text`.
#[track_caller]
fn wait_for_warning(frames: &Frames, text: &str) {
    let deadline = Instant::now() + Duration::from_secs(60);
    let mut others = Vec::new();
    loop {
        match frames.receiver.recv_deadline(deadline) {
            Ok(Captured::Warning(warning)) if warning.contains(text) => return,
            Ok(Captured::Warning(other)) => others.push(other),
            Ok(Captured::Frame(_)) => {}
            _ => panic!("no warning has {text:?}: {others:?}"),
        }
    }
}

#[test]
fn a_server_that_dies_stalls_or_talks_nonsense_only_pauses_the_frames() {
    type Misdeed = fn(&mut Client);
    let misdeeds: [(Misdeed, &str); 7] = [
        (
            |client| client.socket.get_ref().shutdown(std::net::Shutdown::Both).unwrap(),
            "has closed the connection",
        ),
        (|_| (), "stopped sending frames"),
        (|client| client.say("{not json"), "sent nonsense"),
        (|client| client.say(r#"{"op": "advertise", "channels": 7}"#), "sent nonsense"),
        (|client| client.say(vec![1, 2, 3]), "shorter than its header"),
        (|client| client.socket.get_ref().write_all(&[0xff; 64]).unwrap(), "bridge sent"),
        // This is the header of a binary frame of 1 TiB.
        (
            |client| client.socket.get_ref().write_all(&[0x82, 127, 0, 0, 1, 0, 0, 0, 0, 0]).unwrap(),
            "past the limit",
        ),
    ];
    let messages = recorded_room(6);
    let server = Server::new();
    let (go, wait) = bounded::<Misdeed>(1);
    let serve = || {
        let wait = wait.clone();
        server.play(&messages, move |mut client| {
            if let Ok(misdeed) = wait.recv_timeout(Duration::from_secs(60)) {
                misdeed(&mut client);
                client.linger();
            }
        })
    };
    serve();
    let source = Source::open(server.url(), &config(&[])).unwrap();
    let mut frames = source.frames().unwrap();
    let mut last_s = frames.next().unwrap().unwrap().stamp_s;
    for (misdeed, message) in misdeeds {
        go.send(misdeed).unwrap();
        wait_for_warning(&frames, message);
        assert!(source.camera().unwrap().away.load(Relaxed), "{message}");
        serve();
        wait_for_warning(&frames, "is back");
        let stamp_s = frames.next().unwrap().unwrap().stamp_s;
        assert!(stamp_s > last_s, "{stamp_s} s after {last_s} s");
        last_s = stamp_s;
    }
}

#[test]
fn damaged_messages_cost_only_their_own_frames() {
    let messages = recorded_room(12);
    for seed in 0..4 {
        let server = Server::new();
        let (early, late) = messages.split_at(messages.len() / 2);
        let late = late.to_vec();
        let (go, wait) = bounded(1);
        server.play(early, move |mut client| {
            wait.recv_timeout(Duration::from_secs(60)).unwrap();
            while client.obey(Duration::from_millis(200)) {}
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..300 {
                let mut damaged = late[random.usize(..late.len())].clone();
                damaged.data.truncate(random.usize(1..damaged.data.len() * 3 / 4));
                let at = random.usize(..damaged.data.len().min(60));
                damaged.data[at] = random.u8(..);
                damaged.time_ns = random.u64(..) >> random.u8(..64);
                client.send(&damaged);
            }
            client.play(&late);
            client.linger();
        });
        let mut link = connect(&server, &[]).unwrap();
        go.send(()).unwrap();
        let frames = frames_until(link.as_mut(), 11.0 / 30.0);
        assert_eq!(frames.last().unwrap().depth.size(), [64, 48], "seed {seed}");
    }
}

#[test]
fn what_is_no_bridge_is_refused_with_the_cause_and_no_redirection_is_followed() {
    let elsewhere = Server::new();
    let redirection =
        format!("HTTP/1.1 302 Found\r\nLocation: {}\r\nContent-Length: 0\r\n\r\n", elsewhere.url());
    for (answer, cause) in [
        (redirection, "no Foxglove bridge"),
        ("SSH-2.0\r\n".into(), "no Foxglove bridge"),
        (String::new(), "does not answer"),
    ] {
        let server = Server::new();
        server.take(move |mut stream| {
            let _ = stream.read(&mut [0; 1000]);
            stream.write_all(answer.as_bytes()).unwrap();
            let _ = stream.read(&mut [0; 1000]);
        });
        let refusal = connect(&server, &[]).err().unwrap().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(!elsewhere.has_caller(), "it went where it was sent");
}

#[test]
fn a_bridge_without_the_wanted_topics_says_what_it_has() {
    let cases = [
        (vec!["source.depth_topic=/nothing"], "no image topic /nothing. Its image topics are: /camera/"),
        (
            vec!["source.poses=/nothing"],
            "--poses /nothing is none of its topics of poses. Those are: /tf_static",
        ),
        (vec!["source.use_poses=fixed"], "poses come from one of its topics"),
    ];
    let messages = recorded_room(4);
    std::thread::scope(|scope| {
        for (settings, cause) in &cases {
            scope.spawn(|| {
                let server = Server::new();
                server.play(&messages, Client::linger);
                let refusal = connect(&server, settings).err().unwrap().to_string();
                assert!(refusal.contains(*cause), "{refusal}");
            });
        }
    });
}

#[test]
fn an_address_is_read_as_people_type_it() {
    let cases = [
        ("ws://robot.local:9000", "robot.local", 9000, "ws://robot.local:9000"),
        ("WS://10.0.0.2/", "10.0.0.2", 8765, "ws://10.0.0.2:8765"),
        (" ws://[::1]:80/bridge?a=1 ", "::1", 80, "ws://[::1]:80/bridge?a=1"),
    ];
    for (typed, host, port, url) in cases {
        assert_eq!(Address::parse(typed).unwrap(), Address { host: host.into(), port, url: url.into() });
    }
    for typed in ["ws://", "ws://:80", "ws://a:b", "ws://a:70000", "ws://a b", "ws://a@b:80", "ws://a:80@a"] {
        let refusal = Address::parse(typed).unwrap_err().to_string();
        assert!(refusal.contains("Give ws://HOST:PORT"), "{refusal}");
    }
    assert!(Address::parse("wss://a").unwrap_err().to_string().contains("ssh -L"), "no remedy is given");
}
