//! A visitor who is guided through a portrait.

use super::*;
use crate::stand::links::Links;
use crate::testing::sitter_frame;

fn portrait_settings<'a>(more: &[&'a str]) -> Vec<&'a str> {
    let own = [
        "volume.voxel_m=0.012",
        "kiosk.portrait=true",
        "kiosk.attract_s=0",
        "kiosk.scan_s=0",
        "kiosk.showcase_s=999",
    ];
    [&PORTRAIT_SETTINGS[..], &own, more].concat()
}

fn run_until_it_says(stand: &mut Stand, words: &str) {
    for _ in 0..3000 {
        if stand.query_by_label_contains(words).is_some() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
        stand.step();
    }
    panic!("it never said {words:?}, and is in {:?}", stand.state().phase);
}

#[test]
fn a_sitter_is_guided_in_and_nothing_is_kept_of_one_who_walks_off_or_never_turns() {
    let camera = Fake::new();
    let sit = |shift_m: Option<[f32; 2]>| locked(&camera.state).view = Some(sitter_frame(0.0, shift_m));
    let folder = tempfile::tempdir().unwrap();
    let keep = format!("kiosk.keep_folder={}", folder.path().display());
    sit(None);
    let (mut stand, heard) = kiosk_of(camera_origin(camera.clone()), &portrait_settings(&[&keep]), None);
    run_until_it_says(&mut stand, "Take a seat");
    stand.get_by_label_contains("The stand keeps a copy");
    for (shift_m, words) in [(0.4, "Come closer"), (-0.3, "Move further back"), (0.0, "Hold still")] {
        sit(Some([0.0, shift_m]));
        run_until_it_says(&mut stand, words);
    }
    run_until(&mut stand, |kiosk| kiosk.phase == Phase::Scan && kiosk.visitors.snapshot.scan.frames > 5);
    sit(None);
    run_until_it_says(&mut stand, "Nothing was kept");
    run_until(&mut stand, |kiosk| kiosk.phase == Phase::Attract && kiosk.visitors.snapshot.scan.frames == 0);

    sit(Some([0.0, 0.0]));
    run_until(&mut stand, |kiosk| kiosk.phase == Phase::Scan);
    run_until(&mut stand, |kiosk| kiosk.phase == Phase::Attract);
    stand.run_steps(60);
    assert_eq!(stand.state().phase, Phase::Attract, "whoever stays seated is not scanned again and again");
    assert_eq!(
        heard.cues.try_iter().collect::<Vec<_>>(),
        [Cue::Start, Cue::StartOver, Cue::Start, Cue::StartOver]
    );
    assert_eq!(stand.state().outside.handover.counts.started_over, 2);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

/// A recording of a sitter who goes on turning, once round in 6 s.
fn spinning_sitter() -> Origin {
    Origin::new("sitter", |config| {
        let mut demo = Demo::named("portrait").unwrap().sized([160, 120], 900);
        demo.actors = |time_s| crate::source::demo::sitter(3.0 * time_s);
        Ok(demo.source(config))
    })
}

#[test]
fn the_scan_ends_when_the_ring_closes_and_a_link_follows() {
    let folder = tempfile::tempdir().unwrap();
    let place = format!("kiosk.share_folder={}", folder.path().display());
    let settings = portrait_settings(&[&place, "kiosk.scan_s=3600"]);
    let (mut stand, heard) = kiosk_of(spinning_sitter(), &settings, Some("http://stand.example"));
    run_until(&mut stand, |kiosk| kiosk.phase == Phase::Finishing);
    let frames = stand.state().visitors.snapshot.scan.frames;
    assert!((170..300).contains(&frames), "a turn takes 180 frames, and the scan took {frames}");
    run_until_it_says(&mut stand, "take it home");
    stand.get_by_label_contains("kept for 24 hours");

    let mut cues: Vec<Cue> = heard.cues.try_iter().collect();
    cues.dedup();
    assert_eq!(cues, [Cue::Start, Cue::TooFast, Cue::Done]);
    let [link] = &Links::of(&stand.state().settings).all()[..] else { panic!("there is not just one link") };
    assert_eq!(
        heard.reports.try_recv().unwrap(),
        Report::Link(format!("http://stand.example/{}", link.token))
    );
}

#[test]
fn a_link_that_cannot_be_written_is_owned_up_to_and_the_next_is_made() {
    let folder = tempfile::tempdir().unwrap();
    let blocked = folder.path().join("links");
    std::fs::write(&blocked, "").unwrap();
    let camera = Fake::new();
    locked(&camera.state).view = Some(sitter_frame(0.0, Some([0.0; 2])));
    let place = format!("kiosk.share_folder={}", blocked.display());
    let settings =
        portrait_settings(&[&place, "kiosk.scan_s=1", "kiosk.showcase_s=1", "kiosk.attract_s=0.1"]);
    let (mut stand, _) = kiosk_of(camera_origin(camera), &settings, Some("http://stand.example"));
    run_until_it_says(&mut stand, "could not be saved");
    std::fs::remove_file(&blocked).unwrap();
    run_until_it_says(&mut stand, "take it home");
    assert_eq!(stand.state().outside.handover.counts.not_saved, 1);
}
