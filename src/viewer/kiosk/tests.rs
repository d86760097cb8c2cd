use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::config::PORTRAIT_SETTINGS;
use crate::source::demo::Demo;
use crate::source::live::fake::{Fake, State};
use crate::testing::{config, median, room};
use crate::threads::locked;

type Screen = Harness<'static, Kiosk>;

fn kiosk(camera: Fake, settings: &[&str]) -> Screen {
    let short = [
        "volume.voxel_m=0.04",
        "camera.warm_up_s=0",
        "kiosk.attract_s=0.1",
        "kiosk.countdown_s=0.1",
        "kiosk.scan_s=1",
        "kiosk.showcase_s=0.1",
    ];
    let config = config(&[&short, settings].concat());
    let visitors = (Origin::new("camera", move |config| camera.open("", config)), config.clone());
    let attract = (Origin::new("demo", |config| Ok(room([80, 60], 6).source(config))), config);
    let build = |context: &mut eframe::CreationContext| Kiosk::new(context, visitors, attract, None).unwrap();
    Harness::builder().with_size([320.0, 200.0]).with_step_dt(0.05).wgpu().build_eframe(build)
}

fn run_until(screen: &mut Screen, reached: impl Fn(&Kiosk) -> bool) {
    // Only so that a hang fails the test rather than stalling the suite.
    let deadline = Instant::now() + Duration::from_secs(180);
    while !reached(screen.state()) {
        assert!(
            Instant::now() < deadline,
            "stuck in {:?}: {:?}",
            screen.state().phase,
            screen.state().visitors.snapshot.messages
        );
        std::thread::sleep(Duration::from_millis(20));
        screen.step();
    }
}

/// One cycle, which every fourth time is left in peace. In the others the cable is pulled, the track is lost or
/// the device fails.
fn cycle(screen: &mut Screen, camera: &std::sync::Mutex<State>, number: usize) {
    let (cycles, starts) = (screen.state().cycles, screen.state().visitors.starts);
    run_until(screen, |kiosk| kiosk.phase == Phase::Scan && kiosk.visitors.snapshot.scan.frames > 0);
    match number % 4 {
        1 => {
            locked(camera).unplugged = true;
            run_until(screen, |kiosk| kiosk.phase == Phase::Attract && !kiosk.visitors.is_ready());
            screen.get_by_label_contains("ready in a moment");
        }
        2 => {
            locked(camera).covered = true;
            run_until(screen, |kiosk| {
                kiosk.visitors.snapshot.scan.moment.is_some_and(|moment| moment.grade == crate::Grade::Lost)
            });
        }
        3 => {
            locked(camera).oversized = true;
            run_until(screen, |kiosk| kiosk.visitors.starts > starts);
        }
        _ => {}
    }
    *locked(camera) = State::default();
    run_until(screen, |kiosk| kiosk.cycles > cycles);
}

#[test]
fn it_cycles_through_unplugs_lost_tracks_and_device_errors_and_keeps_models_if_told_to() {
    let (camera, folder) = (Fake::new(), tempfile::tempdir().unwrap());
    let mut screen = kiosk(camera.clone(), &[&format!("kiosk.keep_folder={}", folder.path().display())]);
    (0..4).for_each(|number| cycle(&mut screen, &camera.state, number));
    let cycles = screen.state().cycles;
    assert!(screen.query_all_by_role(egui::Role::Button).next().is_none());
    drop(screen);
    assert!(cycles >= 4 && folder.path().read_dir().unwrap().count() == cycles);
}

#[test]
fn it_waits_for_a_camera_and_for_a_key() {
    let camera = Fake::new();
    locked(&camera.state).unplugged = true;
    let mut screen = kiosk(camera.clone(), &["kiosk.attract_s=0", "kiosk.title=Stand 7"]);
    run_until(&mut screen, |kiosk| {
        kiosk.visitors.starts > 1 && !kiosk.attract.snapshot.scan.parts.is_empty()
    });
    locked(&camera.state).unplugged = false;
    run_until(&mut screen, |kiosk| kiosk.visitors.is_ready());
    screen.run_steps(40);
    screen.get_by_label("Stand 7");
    screen.get_by_label_contains("Press any key");
    screen.key_press(Key::X);
    run_until(&mut screen, |kiosk| kiosk.cycles == 1);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "takes minutes, and measures the whole process: run it alone. It gives the figures in docs/performance.md"]
fn two_hundred_cycles_leak_nothing() {
    return_freed_memory();
    let camera = Fake::new();
    let (mut screen, mut readings) = (kiosk(camera.clone(), &[]), Vec::new());
    for number in 1..=200 {
        cycle(&mut screen, &camera.state, number + 2);
        screen.render().unwrap();
        if [10, 200].contains(&number) || number % 40 == 10 {
            std::thread::sleep(Duration::from_secs(1));
            let pages: usize = std::fs::read_to_string("/proc/self/statm")
                .unwrap()
                .split(' ')
                .nth(1)
                .unwrap()
                .parse()
                .unwrap();
            let [threads, files] =
                ["task", "fd"].map(|kind| std::fs::read_dir(format!("/proc/self/{kind}")).unwrap().count());
            println!("cycle {number}: {} MiB, {threads} threads, {files} files", pages / 256);
            readings.push([pages, threads, files]);
        }
    }
    assert!((0..3).all(|kind| readings.last().unwrap()[kind] * 100 <= readings[0][kind] * 105));
}

#[test]
fn a_swaying_sitter_is_scanned_all_round_and_never_masked() {
    let config = config(&[&PORTRAIT_SETTINGS[..], &["source.stride=4"]].concat());
    let (demo, mut scanner) =
        (Demo::named("portrait").unwrap().sized([320, 240], 560), crate::Scanner::new(&config).unwrap());
    for frame in demo.source(&config).frames().unwrap() {
        assert_eq!(scanner.process(&frame.unwrap()).unwrap(), crate::Grade::Good);
        assert!(scanner.moving.is_none());
    }
    scanner.finish().unwrap();
    let (mesh, sitter) =
        (scanner.mesh().unwrap().moved(&demo.truth_from_scan(&scanner).cast()), demo.scene_at(0));
    let error_m = median(mesh.points.iter().map(|point| sitter.distance(&point.at()).abs()));
    let behind = mesh.points.iter().filter(|point| point.normal()[2] > 0.8).count();
    println!("{error_m} m; {behind} of {} points face backwards", mesh.points.len());
    assert!(error_m < 0.004 && behind * 8 > mesh.points.len());
}
