mod operating;
mod sitting;

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, bounded};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::config::PORTRAIT_SETTINGS;
use crate::session::Origin;
use crate::source::demo::Demo;
use crate::source::live::fake::{Fake, State};
use crate::testing::{config, median, room};
use crate::threads::locked;

type Stand = Harness<'static, Kiosk>;

/// What a kiosk has sent out of its window.
struct Heard {
    cues: Receiver<Cue>,
    reports: Receiver<Report>,
}

fn camera_origin(camera: Fake) -> Origin {
    Origin::new("camera", move |config| camera.open("", config))
}

fn kiosk(camera: Fake, settings: &[&str]) -> Stand {
    kiosk_of(camera_origin(camera), settings, None).0
}

fn kiosk_of(origin: Origin, settings: &[&str], base_url: Option<&str>) -> (Stand, Heard) {
    let short = [
        "volume.voxel_m=0.04",
        "camera.warm_up_s=0",
        "kiosk.attract_s=0.1",
        "kiosk.countdown_s=0.1",
        "kiosk.scan_s=1",
        "kiosk.showcase_s=0.1",
    ];
    let backdrop = config(&short);
    let config = config(&[&short, settings].concat());
    let looks = Looks::read(&config.settings.kiosk).unwrap();
    let attract = Station::new(Origin::new("demo", |config| Ok(room([80, 60], 6).source(config))), backdrop);
    let stations = [Station::new(origin, config), attract];
    let (sounds, cues) = bounded(100);
    let (reporter, reports) = bounded(100);
    let report = Box::new(move |report: Report| {
        if !matches!(report, Report::Alive(_)) {
            let _ = reporter.try_send(report);
        }
    });
    let handover = Handover { base_url: base_url.map(String::from), ..Handover::default() };
    let outside = Outside { handover, sounds: Some(sounds), report };
    let build =
        |context: &mut eframe::CreationContext| Kiosk::new(context, stations, looks, outside).unwrap();
    (
        Harness::builder().with_size([480.0, 300.0]).with_step_dt(0.05).wgpu().build_eframe(build),
        Heard { cues, reports },
    )
}

impl Kiosk {
    fn cycles(&self) -> usize {
        self.outside.handover.counts.finished
    }
}

fn run_until(stand: &mut Stand, reached: impl Fn(&Kiosk) -> bool) {
    // The deadline is only there so that a hang fails the test rather than stalling the suite.
    let deadline = Instant::now() + Duration::from_secs(180);
    while !reached(stand.state()) {
        assert!(
            Instant::now() < deadline,
            "stuck in {:?}: {:?}",
            stand.state().phase,
            stand.state().visitors.snapshot.messages
        );
        std::thread::sleep(Duration::from_millis(20));
        stand.step();
    }
}

#[derive(Clone, Copy)]
enum Trouble {
    None,
    PulledCable,
    LostTrack,
    DeviceError,
}

const TROUBLES: [Trouble; 4] =
    [Trouble::None, Trouble::PulledCable, Trouble::LostTrack, Trouble::DeviceError];

/// Makes `trouble` during a scan, mends it, and runs until a scan reaches the showcase.
fn cycle(stand: &mut Stand, camera: &std::sync::Mutex<State>, trouble: Trouble) {
    let cycles = stand.state().cycles();
    let starts = stand.state().visitors.starts;
    run_until(stand, |kiosk| kiosk.phase == Phase::Scan && kiosk.visitors.snapshot.scan.frames > 0);
    match trouble {
        Trouble::None => {}
        Trouble::PulledCable => {
            locked(camera).unplugged = true;
            run_until(stand, |kiosk| kiosk.phase == Phase::Attract && !kiosk.visitors.is_ready());
            stand.get_by_label_contains("ready in a moment");
        }
        Trouble::LostTrack => {
            locked(camera).covered = true;
            run_until(stand, |kiosk| {
                kiosk.visitors.snapshot.scan.moment.is_some_and(|moment| moment.grade == crate::Grade::Lost)
            });
        }
        Trouble::DeviceError => {
            locked(camera).oversized = true;
            run_until(stand, |kiosk| kiosk.visitors.starts > starts);
        }
    }
    *locked(camera) = State::default();
    run_until(stand, |kiosk| kiosk.cycles() > cycles && !kiosk.takeaway.is_busy());
}

#[test]
fn it_cycles_through_unplugs_lost_tracks_and_device_errors_and_keeps_models_if_told_to() {
    let camera = Fake::new();
    let folder = tempfile::tempdir().unwrap();
    let mut stand = kiosk(camera.clone(), &[&format!("kiosk.keep_folder={}", folder.path().display())]);
    for trouble in TROUBLES {
        cycle(&mut stand, &camera.state, trouble);
    }
    let cycles = stand.state().cycles();
    assert!(stand.query_all_by_role(egui::Role::Button).next().is_none());
    drop(stand);
    assert!(cycles >= 4, "{cycles} cycles");
    assert_eq!(folder.path().read_dir().unwrap().count(), cycles);
}

#[test]
fn it_waits_for_a_camera_and_for_a_key() {
    let camera = Fake::new();
    locked(&camera.state).unplugged = true;
    let mut stand = kiosk(camera.clone(), &["kiosk.attract_s=0", "kiosk.title=Stand 7"]);
    run_until(&mut stand, |kiosk| kiosk.visitors.starts > 1 && !kiosk.attract.snapshot.scan.parts.is_empty());
    locked(&camera.state).unplugged = false;
    run_until(&mut stand, |kiosk| kiosk.visitors.is_ready());
    stand.run_steps(40);
    stand.get_by_label("Stand 7");
    stand.get_by_label_contains("Press any key");
    // On a busy machine a turn can end before any frame is fused, and then the stand waits for a key again.
    for _ in 0..100 {
        stand.key_press(Key::X);
        run_until(&mut stand, |kiosk| kiosk.phase != Phase::Attract);
        run_until(&mut stand, |kiosk| kiosk.cycles() == 1 || kiosk.phase == Phase::Attract);
        if stand.state().cycles() == 1 {
            break;
        }
    }
    assert_eq!(stand.state().cycles(), 1);
}

#[test]
fn a_swaying_sitter_is_scanned_all_round_and_never_masked() {
    let config = config(&[&PORTRAIT_SETTINGS[..], &["source.stride=4"]].concat());
    let demo = Demo::named("portrait").unwrap().sized([320, 240], 560);
    let mut scanner = crate::Scanner::new(&config).unwrap();
    for frame in demo.source(&config).frames().unwrap() {
        assert_eq!(scanner.process(&frame.unwrap()).unwrap(), crate::Grade::Good);
        assert!(scanner.odometry().moving().is_none());
    }
    scanner.finish().unwrap();
    let mesh = scanner.mesh().unwrap().moved(&demo.truth_from_scan(&scanner).cast());
    let sitter = demo.scene_at(0);
    let error_m = median(mesh.points.iter().map(|point| sitter.distance(&point.at()).abs()));
    let behind = mesh.points.iter().filter(|point| point.normal()[2] > 0.8).count();
    println!("{error_m} m; {behind} of {} points face backwards", mesh.points.len());
    assert!(error_m < 0.004, "the median error is {error_m} m");
    assert!(behind * 8 > mesh.points.len(), "{behind} of {} points face backwards", mesh.points.len());
}
