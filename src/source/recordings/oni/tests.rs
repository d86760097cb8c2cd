use super::*;
use crate::source::openni::{Crop, Layout};
use crate::testing::{config, fixture};
use crate::{Frame, Source};

fn frames_of(path: &Path) -> Vec<Frame> {
    Source::open(path, &config(&[])).unwrap().frames().unwrap().filter_map(Result::ok).collect()
}

#[test]
fn a_mirrored_file_from_opennis_recorder_is_read_the_right_way_round() {
    let frames = frames_of(&fixture("openni.oni"));
    assert_eq!(frames.len(), 12);
    for (index, frame) in frames.iter().enumerate() {
        assert!((frame.stamp_s - index as f64 / 30.0).abs() < 1e-5, "{} s", frame.stamp_s);
        let expected: Vec<u16> =
            (0..64 * 48).map(|at| if at == 0 { 0 } else { 1000 + index as u16 + at % 64 }).collect();
        assert_eq!(frame.depth.units(), expected);
        let [red, green, _] = frame.colour.as_ref().unwrap().image.pixels[20 * 80 + 60];
        assert!(red.abs_diff(60) <= 4, "red is {red}");
        assert!(green.abs_diff(20) <= 4, "green is {green}");
    }
    let calibration = &frames[0].calibration;
    assert_eq!(calibration.depth_unit_m, 1e-3);
    let colour = calibration.colour.unwrap().intrinsics;
    let focal_lengths = [calibration.depth.fx, calibration.depth.fy, colour.fx, colour.fy];
    assert_eq!(focal_lengths.map(|length| (100.0 * length).round()), [6000.0, 6100.0, 7000.0, 7100.0]);
}

#[test]
fn every_code_of_opennis_packing_is_unpacked() {
    let frames = frames_of(&fixture("openni_rough.oni"));
    assert_eq!(frames.len(), 2);
    for (index, frame) in frames.iter().enumerate() {
        let units = |at: usize| {
            let place = at + index;
            let step = if (place / 64).is_multiple_of(3) { place / 40 } else { place };
            (5000 + step * step % if place / 64 % 3 == 1 { 11 } else { 9973 }) as u16
        };
        assert_eq!(frame.depth.units(), (0..64 * 48).map(units).collect::<Vec<_>>());
        assert_eq!(frame.calibration.depth_unit_m, 1e-4);
    }
}

#[test]
fn damage_costs_the_frames_in_it_and_is_told() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.oni");
    let whole = std::fs::read(fixture("openni.oni")).unwrap();
    // The recorder pads the file with zeros to twice its length.
    let middle = whole.len() / 4;
    let mut holed = whole.clone();
    holed[middle..][..4000].fill(0);
    for (bytes, told, least) in [(&whole[..middle], "is cut off", 4), (&holed, "is damaged from byte", 8)] {
        std::fs::write(&path, bytes).unwrap();
        let warnings = Source::open(&path, &config(&[])).unwrap().warnings();
        assert!(warnings.concat().contains(told), "{warnings:?}");
        let count = frames_of(&path).len();
        assert!((least..12).contains(&count), "{count} frames");
        assert!(check_for_playing(&path).is_err(), "OpenNI would be given it");
    }
    check_for_playing(&fixture("openni.oni")).unwrap();
}

#[test]
fn no_change_to_a_file_makes_the_reader_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.oni");
    let whole = std::fs::read(fixture("openni.oni")).unwrap();
    let mut opened = 0;
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = whole[..random.usize(4..whole.len() / 3)].to_vec();
        for _ in 0..random.usize(1..8) {
            let reach = bytes.len().min(if random.bool() { 2000 } else { usize::MAX });
            bytes[random.usize(..reach)] = random.choice([0, 0x7f, 0xff, seed as u8]).unwrap();
        }
        std::fs::write(&path, bytes).unwrap();
        let Ok(contents) = open(&path, &config(&[]).settings.source) else { continue };
        opened += usize::from(
            (0..contents.depth.stamps_s.len()).filter(|&index| contents.streams.depth(index).is_ok()).count()
                > 0,
        );
        for index in 0..contents.colour.stamps_s.len() {
            drop(contents.streams.colour(index));
        }
    }
    assert!(opened > 100, "only {opened} files gave a frame");
}

fn record(kind: u32, fields: &[&[u8]], payload: &[u8]) -> Vec<u8> {
    let fields = fields.concat();
    let header = [kind, 1, 24 + fields.len() as u32, payload.len() as u32, 0].map(u32::to_le_bytes);
    [b"NIR\0", header.as_flattened(), &fields, payload].concat()
}

fn property(kind: u32, name: &str, value: &[u8]) -> Vec<u8> {
    let lengths = [name.len() + 1, value.len()].map(|length| (length as u32).to_le_bytes());
    record(kind, &[&lengths[0], name.as_bytes(), b"\0", &lengths[1], value], &[])
}

/// The depth camera of a file in OpenNI 1's oldest form, whose one frame is empty within `margin` of its border.
fn camera_of(focal_length: f64, margin: usize, registration: Option<u64>) -> Known<Intrinsics> {
    let is_inside = |at: usize| {
        (margin..160 - margin).contains(&(at % 160)) && (margin..120 - margin).contains(&(at / 160))
    };
    let depth: Vec<u16> = (0..160 * 120).map(|at| if is_inside(at) { 1000 } else { 0 }).collect();
    let angles = [80.0, 60.0].map(|half: f64| (2.0 * (half / focal_length).atan()).to_le_bytes());
    let parts = [
        [MAGIC, &[1, 0, 0, 0, 4, 0, 0, 0], &[0; 12]].concat(),
        record(2, &[&[2, 0, 0, 0], b"D\0", &DEPTH.to_le_bytes(), b"NONE"], &[]),
        property(6, "xnMapOutputMode", [160, 120, 30].map(u32::to_le_bytes).as_flattened()),
        property(6, "xnFOV", angles.as_flattened()),
        registration.map(|value| property(3, "Registration", &value.to_le_bytes())).unwrap_or_default(),
        record(10, &[&[0; 8], &[1, 0, 0, 0]], bytemuck::cast_slice(&depth)),
        record(11, &[], &[]),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), parts.concat()).unwrap();
    open(file.path(), &config(&[]).settings.source).unwrap().depth_camera.unwrap()
}

#[test]
fn registered_depth_takes_the_colour_cameras_focal_length_in_place_of_the_infrareds() {
    let cases = [
        (142.5, 0, None, 142.5),
        (142.5, 5, None, 131.25),
        (142.5, 0, Some(1), 131.25),
        (142.5, 5, Some(0), 142.5),
        (120.0, 5, None, 120.0),
    ];
    for (stated, margin, registration, expected) in cases {
        let camera = camera_of(stated, margin, registration);
        assert!(
            (camera.value.fx - expected).abs() < 1e-6,
            "{camera:?} for {stated}, {margin}, {registration:?}"
        );
        assert_eq!(camera.assumed.is_some(), stated != expected);
    }
}

#[test]
fn a_cropped_image_goes_back_to_its_place() {
    let crop = Crop { corner: [1, 1], size: [2, 1] };
    let layout = Layout { size: [4, 2], format: 0, is_mirrored: true, crop: Some(crop) };
    let image = Image { size: [2, 1], pixels: vec![7, 8] };
    assert_eq!(layout.restored(image.clone()).unwrap().pixels, [0, 0, 0, 0, 0, 8, 7, 0]);
    let outside = Layout { crop: Some(Crop { corner: [3, 1], ..crop }), ..layout };
    assert!(outside.restored(image).is_err(), "a crop past the edge is taken");
}

#[test]
fn a_scene_that_leaves_the_margins_empty_gets_a_note_in_place_of_a_guess() {
    let camera = camera_of(142.5, 30, None);
    assert!((camera.value.fx - 142.5).abs() < 1e-6, "{camera:?}");
    assert!(camera.assumed.unwrap().contains("--intrinsics 131,131,79.5,59.5"), "no remedy is given");
}

#[test]
fn real_registered_depth_is_told_from_real_unregistered_depth() {
    for (name, is_registered) in [("tum_fr1_xyz", true), ("tum_fr3_cabinet", true), ("kitchen", false)] {
        let Some(folder) = crate::testing::data(name) else { return };
        let source = Source::open(folder, &config(&["source.colour=false"])).unwrap();
        let count = source.frame_count().unwrap();
        let sample = (0..count)
            .step_by(count.div_ceil(SAMPLE_FRAMES))
            .map(|index| Depth::clone(&source.frame(index).unwrap().depth));
        let camera =
            viewpoint::true_camera(Intrinsics::new([640, 480], [570.0, 570.0, 319.5, 239.5]), None, sample);
        assert_eq!(camera.value.fx.round(), if is_registered { 525.0 } else { 570.0 }, "{name}");
    }
}
