//! The kiosk as it really runs: two processes under Xvfb, and a phone's browser on loopback.
#![cfg(test)]
#![cfg(target_os = "linux")]

#[expect(dead_code, reason = "other tests use the rest")]
mod common;
#[path = "common/readers.rs"]
mod readers;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use common::*;
use crossbeam_channel::{Receiver, bounded};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use readers::{has, pixels};
use serde_json::{Value, json};

/// This is only there so that a hang fails the test rather than stalling the suite.
const PATIENCE: Duration = Duration::from_secs(400);
const SCREEN: [usize; 2] = [1280, 800];

/// It is ended when dropped, also by a failed assertion.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM);
        let _ = self.0.wait();
    }
}

struct Stand {
    supervisor: Running,
    links: Receiver<String>,
    display: String,
    _screen: Running,
}

fn lines_of(child: &mut Child) -> Receiver<String> {
    let (sender, lines) = bounded(10_000);
    let output = BufReader::new(child.stdout.take().unwrap());
    std::thread::spawn(move || {
        for line in output.lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
    });
    lines
}

fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_so() {
        assert!(Instant::now() < deadline, "{what} never happened");
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn kiosk(folder: &Path, settings: &[&str]) -> Command {
    let mut command = depthloom_in(folder, "--kiosk demo:portrait");
    for setting in
        ["share=127.0.0.1:0", "share_folder=links", "sounds=false", "countdown_s=0.1"].iter().chain(settings)
    {
        command.args(["--set", &format!("kiosk.{setting}")]);
    }
    command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:").env("DBUS_SYSTEM_BUS_ADDRESS", "disabled:");
    command.env_remove("WAYLAND_DISPLAY").env_remove("DISPLAY");
    command
}

impl Stand {
    fn open(kiosk: &mut Command) -> Self {
        let size = format!("{}x{}x24", SCREEN[0], SCREEN[1]);
        let arguments = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", &size];
        let mut screen =
            Running(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().unwrap());
        let display = format!(":{}", lines_of(&mut screen.0).recv_timeout(PATIENCE).unwrap());
        let mut supervisor = Running(kiosk.env("DISPLAY", &display).stdout(Stdio::piped()).spawn().unwrap());
        Self { links: lines_of(&mut supervisor.0), supervisor, display, _screen: screen }
    }

    fn next_link(&self) -> String {
        self.links.recv_timeout(PATIENCE).unwrap()
    }

    /// The one before it may not have died yet.
    fn scanning_process(&self) -> Option<i32> {
        let id = self.supervisor.0.id();
        std::fs::read_to_string(format!("/proc/{id}/task/{id}/children"))
            .ok()?
            .split_whitespace()
            .last()?
            .parse()
            .ok()
    }

    fn code_on_screen(&self, screenshot: &Path) -> Option<String> {
        let grab = format!("-loglevel error -y -f x11grab -i {} -frames:v 1", self.display);
        succeed(Command::new("ffmpeg").args(grab.split(' ')).arg(screenshot));
        let pixels = pixels(screenshot);
        let mut image = rqrr::PreparedImage::prepare_from_greyscale(SCREEN[0], SCREEN[1], |x, y| {
            pixels[y * SCREEN[0] + x][1]
        });
        image.detect_grids().iter().find_map(|grid| Some(grid.decode().ok()?.1))
    }
}

/// The scanner's threads are started by the first frame of the window.
fn has_scanner(process: i32) -> bool {
    let Ok(threads) = std::fs::read_dir(format!("/proc/{process}/task")) else { return false };
    threads
        .flatten()
        .any(|thread| std::fs::read(thread.path().join("comm")).is_ok_and(|name| name == b"scanner\n"))
}

fn status_of(link: &str) -> u16 {
    let (address, path) = link.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).parse().unwrap()
}

fn folder_of(folder: &Path, link: &str) -> PathBuf {
    folder.join(format!("links/link-{}", link.rsplit('/').next().unwrap()))
}

fn assert_page_works(link: &str, folder: &Path) {
    let said = succeed(Command::new("node").arg("web/try-link.js").arg(link).arg(folder));
    let outcome: Value = serde_json::from_str(&said.stdout).unwrap();
    assert_eq!(outcome["errors"], json!([]));
    assert_eq!(outcome["overflows"], false);
    assert_eq!(outcome["downloads"], json!(["model.glb", "print.stl", "picture.png", "turn.gif"]));
    assert_has(outcome["text"].as_str().unwrap(), "for 24 hours more");
    for request in outcome["requests"].as_array().unwrap() {
        assert!(request.as_str().unwrap().starts_with(link), "{request}");
    }
    assert_eq!(outcome["afterDelete"], "Your model has been deleted.");
    assert_eq!(outcome["statusOnReturn"], 404);

    let [first, later, held, dragged] = ["page", "page-later", "page-held", "page-dragged"]
        .map(|name| pixels(&folder.join(format!("{name}.png"))));
    let skin = first.iter().filter(|[red, _, blue]| *red > 140 && *blue < red - 40).count();
    assert!(skin > 500, "only {skin} pixels have the colour of skin");
    for (before, after) in [(first, later), (held, dragged)] {
        let changed = before.iter().zip(&after).filter(|(old, new)| old[2].abs_diff(new[2]) > 30).count();
        assert!(changed > 2000, "turning changed only {changed} pixels");
    }
}

/// three.js has read the GLB file already, to show it.
fn assert_downloads_open(folder: &Path) {
    let facts = succeed(Command::new("prusa-slicer").arg("--info").arg(folder.join("print.stl"))).stdout;
    for fact in ["manifold = yes", "number_of_parts =  1", "size_z = 80.0"] {
        assert_has(&facts, fact);
    }
    for (name, expected) in [("picture.png", "png,1080,1080,1"), ("turn.gif", "gif,400,400,50")] {
        let asked =
            "-v error -count_frames -show_entries stream=codec_name,width,height,nb_read_frames -of csv=p=0";
        assert_eq!(
            succeed(Command::new("ffprobe").args(asked.split(' ')).arg(folder.join(name))).stdout.trim(),
            expected
        );
    }
}

/// A cheap backdrop and a short scan leave the cores to the test.
const QUICK: [&str; 3] = ["attract=demo:portrait", "attract_s=0.1", "showcase_s=3600"];
const FEW_FRAMES: [&str; 6] = ["--stride", "6", "--frames", "30", "--voxel", "0.01"];

#[test]
fn a_visitors_code_opens_on_a_phone_and_links_outlive_a_crash_and_a_hang() {
    let needs = [
        ("Xvfb", "-help"),
        ("ffmpeg", "-version"),
        ("node", "--version"),
        ("chromium", "--version"),
        ("prusa-slicer", "--help"),
    ];
    if !needs.iter().all(|(program, argument)| has(program, argument)) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let stand = Stand::open(kiosk(folder, &QUICK).args(FEW_FRAMES));
    let printed = stand.next_link();
    let mut scanned = None;
    wait_until("a QR code", || {
        scanned = stand.code_on_screen(&folder.join("screen.png"));
        scanned.is_some()
    });
    assert_eq!(scanned.as_ref(), Some(&printed));

    for signal in [Signal::SIGKILL, Signal::SIGSTOP] {
        let process = stand.scanning_process().unwrap();
        kill(Pid::from_raw(process), signal).unwrap();
        let stopped = Instant::now();
        wait_until("a new window", || {
            stand.scanning_process().is_some_and(|new| new != process && has_scanner(new))
        });
        println!("back {:.1?} after {signal}", stopped.elapsed());
        assert_eq!(status_of(&printed), 200, "after {signal}");
        assert_eq!(status_of(&stand.next_link()), 200, "after {signal}");
        wait_until("the end of the old process", || !Path::new(&format!("/proc/{process}")).exists());
    }
    assert_page_works(&printed, folder);
    assert!(!folder_of(folder, &printed).exists());
    assert_downloads_open(folder);

    let process = stand.scanning_process().unwrap();
    let Stand { supervisor, _screen, .. } = stand;
    drop(supervisor);
    wait_until("the end of the scanning process", || {
        std::fs::read_to_string(format!("/proc/{process}/status"))
            .map_or(true, |status| status.contains("zombie"))
    });
}

#[test]
fn a_link_ends_at_its_time_and_its_files_go() {
    if !has("Xvfb", "-help") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let stand = Stand::open(kiosk(folder.path(), &[&QUICK[..], &["share_s=10"]].concat()).args(FEW_FRAMES));
    let link = stand.next_link();
    assert_eq!(status_of(&format!("{link}/model.glb")), 200);
    wait_until("the expiry", || !folder_of(folder.path(), &link).exists());
    assert_eq!(status_of(&link), 404);
}

#[test]
fn a_kiosk_that_cannot_start_says_why_and_ends() {
    let folder = tempfile::tempdir().unwrap();
    fail(1, "cannot open a window", &mut kiosk(folder.path(), &[]));
    fail(1, "absent.png", &mut kiosk(folder.path(), &["logo=absent.png"]));
    fail(2, "address and a port", &mut kiosk(folder.path(), &["share=8080"]));
    fail(2, "en, de, es", &mut kiosk(folder.path(), &["language=tlh"]));
}

/// What both processes hold.
#[derive(Clone, Copy, Debug)]
struct Usage {
    megabytes: f64,
    threads: usize,
    files: usize,
    links: usize,
}

impl Usage {
    fn of(processes: [i32; 2], folder: &Path) -> Self {
        let count = |path: PathBuf| path.read_dir().unwrap().count();
        let mut usage = Self { megabytes: 0.0, threads: 0, files: 0, links: count(folder.join("links")) };
        for process in processes {
            // Pages of the program's own files come and go at the system's will, so they are left out.
            let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
            for line in
                status.lines().filter(|line| line.starts_with("RssAnon") || line.starts_with("RssShmem"))
            {
                usage.megabytes += line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1e3;
            }
            usage.threads += count(format!("/proc/{process}/task").into());
            usage.files += count(format!("/proc/{process}/fd").into());
        }
        usage
    }
}

#[test]
#[ignore = "it takes an hour; it gives the figures in docs/performance.md"]
fn an_hour_of_short_cycles_leaks_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let settings = ["attract_s=2", "showcase_s=3", "share_mb=60", "keep_folder=kept", "keep_mb=20"];
    // Every visitor gives the same frames, however busy the machine is.
    let stand = Stand::open(kiosk(folder.path(), &settings).args(FEW_FRAMES));
    let started = Instant::now();
    let mut readings = Vec::new();
    let mut first_process = None;
    while started.elapsed() < Duration::from_secs(3600) {
        let link = stand.next_link();
        // The link is printed just before the memory that its files took is given back.
        std::thread::sleep(Duration::from_secs(1));
        let process = stand.scanning_process().unwrap();
        assert_eq!(*first_process.get_or_insert(process), process, "a restart would hide a leak");
        let usage = Usage::of([stand.supervisor.0.id() as i32, process], folder.path());
        println!("cycle {} at {:.0?}: {usage:.1?}", readings.len() + 1, started.elapsed());
        readings.push(usage);
        assert_eq!(status_of(&format!("{link}/turn.gif")), 200);
    }
    // A reading depends on what was being freed just then, so ten cycles are taken together.
    let mean = |ten: &[Usage]| ten.iter().map(|usage| usage.megabytes).sum::<f64>() / 10.0;
    let [early, late] = [&readings[9..19], &readings[readings.len() - 10..]];
    println!("{:.1} MB from the tenth cycle on, and {:.1} MB in the last ten", mean(early), mean(late));
    assert!(mean(late) < 1.05 * mean(early));
    for count in [|usage: &Usage| usage.threads, |usage: &Usage| usage.files, |usage: &Usage| usage.links] {
        let [before, after] = [early, late].map(|ten| ten.iter().map(count).max().unwrap());
        assert!(after <= before + 2, "{before} became {after}");
    }
}
