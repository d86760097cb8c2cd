use super::*;
use crate::testing::{config, data, put};
use crate::{Frame, Source};

/// With an 8-byte size, which for `None` says "unknown".
fn element(id: u32, body: Option<&[u8]>) -> Vec<u8> {
    let size = body.map_or((1 << 56) - 1, |body| body.len() as u64) | 1 << 56;
    [&id.to_be_bytes()[id.leading_zeros() as usize / 8..], &size.to_be_bytes(), body.unwrap_or_default()]
        .concat()
}

fn leaf(id: u32, body: &[u8]) -> Vec<u8> {
    element(id, Some(body))
}

/// Four frames in NFOV 2x2 binned mode with a small NV12 colour track, as a killed recorder leaves them.
fn recording() -> Vec<u8> {
    let track = |number: u8, name: &str, code: &[u8], [width, height]: [u16; 2]| {
        let video =
            leaf(0xe0, &[leaf(0xb0, &width.to_be_bytes()), leaf(0xba, &height.to_be_bytes())].concat());
        leaf(
            0xae,
            &[
                leaf(0xd7, &[number]),
                leaf(0x536e, name.as_bytes()),
                leaf(0x63a2, &[&[0; 16], code].concat()),
                video,
            ]
            .concat(),
        )
    };
    let camera = |place: &str, [width, height]: [u32; 2]| {
        format!(
            r#"{{"Location": "CALIBRATION_CameraLocation{place}", "SensorWidth": {width}, "SensorHeight": {height},
            "Intrinsics": {{"ModelType": "BrownConrady", "ModelParameters": [0.5, 0.5, 0.5, 0.625, 1, 2, 3, 4, 5, 6, 0, 0, 0.002, 0.001]}},
            "Rt": {{"Rotation": [0, -1, 0, 1, 0, 0, 0, 0, 1], "Translation": [-0.032, 0, 0]}}}}"#
        )
    };
    let json = format!(
        r#"{{"CalibrationInformation": {{"Cameras": [{}, {}]}}}}"#,
        camera("D0", [1024, 1024]),
        camera("PV0", [4096, 3072])
    );
    let mut file = [
        leaf(0x1a45_dfa3, b""),
        element(0x1853_8067, None),
        leaf(0x1549_a966, &leaf(0x2a_d7b1, &1000u16.to_be_bytes())),
        leaf(
            0x1654_ae6b,
            &[track(1, "COLOR", b"NV12", [64, 36]), track(2, "DEPTH", b"b16g", [320, 288])].concat(),
        ),
        leaf(
            0x1941_a469,
            &leaf(0x61a7, &[leaf(0x466e, b"calibration.json"), leaf(0x465c, json.as_bytes())].concat()),
        ),
    ]
    .concat();
    for i in 0..4u16 {
        let depth =
            leaf(0xa3, &[&[0x82, 0, 200, 0], &(1500 + i).to_be_bytes().repeat(320 * 288)[..]].concat());
        let colour = leaf(0xa0, &leaf(0xa1, &[&[0x81, 0, 0, 0], &[128; 64 * 54][..]].concat()));
        file.extend(
            [element(0x1f43_b675, None), leaf(0xe7, &(33_333 * u32::from(i)).to_be_bytes()), colour, depth]
                .concat(),
        );
    }
    file
}

#[test]
fn an_unclosed_cut_off_recording_gives_its_whole_frames_and_calibration() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), recording());
    put(folder.path(), "a.mkv", &bytes[..bytes.len() - 1000]);
    let source = Source::open(folder.path().join("a.mkv"), &config(&[])).unwrap();
    assert!(source.notes()[0].contains("cut off"));
    let frames: Vec<Frame> = source.frames().unwrap().map(Result::unwrap).collect();
    let summary = |frame: &Frame| {
        (
            (frame.stamp_s * 1e6).round(),
            frame.depth.units()[99],
            frame.colour.as_ref().unwrap().image.pixels[9],
        )
    };
    assert_eq!(
        frames.iter().map(summary).collect::<Vec<_>>(),
        [(200.0, 1500, [130; 3]), (33533.0, 1501, [130; 3]), (66866.0, 1502, [130; 3])]
    );

    let (calibration, colour) = (*frames[0].calibration, frames[0].calibration.colour.unwrap());
    assert_eq!(calibration.depth, crate::geometry::Intrinsics::new([320, 288], [256.0, 320.0, 159.5, 165.5]));
    assert_eq!(calibration.depth_distortion, Distortion::Brown([1.0, 2.0, 0.001, 0.002, 3.0, 4.0, 5.0, 6.0]));
    assert_eq!(colour.intrinsics, crate::geometry::Intrinsics::new([64, 36], [32.0, 30.0, 31.5, 17.5]));
    assert!(
        (colour.colour_from_depth.transform_point(&[1.0, 0.0, 0.0].into()).coords
            - Vector3::new(-0.032, 1.0, 0.0))
        .norm()
            < 1e-9
    );
}

#[test]
fn damaged_headers_give_frames_or_an_error_that_names_the_file() {
    let (folder, whole, mut random) =
        (tempfile::tempdir().unwrap(), recording(), fastrand::Rng::with_seed(14));
    let path = folder.path().join("a.mkv");
    for _ in 0..300 {
        let mut bytes = whole[..200_000].to_vec();
        (0..3).for_each(|_| bytes[random.usize(4..1200)] = random.u8(..));
        std::fs::write(&path, bytes).unwrap();
        let error = Source::open(&path, &config(&[]))
            .and_then(|source| source.frames()?.collect::<Result<Vec<_>>>())
            .err();
        assert!(matches!(error, None | Some(Error::Input { .. })), "{error:?}");
    }
}

#[test]
fn the_real_sample_has_its_factory_calibration_and_gravity() {
    let Some(path) = data("formats/azure_kinect.mkv") else { return };
    let source = Source::open(path, &config(&[])).unwrap();
    let frame = source.frames().unwrap().next().unwrap().unwrap();
    let (depth, colour) = (frame.calibration.depth, frame.calibration.colour.unwrap());
    assert_eq!(
        (depth.size(), frame.colour.unwrap().image.size, source.notes()),
        ([640, 576], [1280, 720], vec![])
    );
    assert!(
        (depth.fx - 504.61).abs() < 0.01
            && (depth.cx - 332.78).abs() < 0.01
            && (colour.intrinsics.cy - 365.85).abs() < 0.01
    );
    assert!(frame.down.unwrap().y > 0.8, "{:?}", frame.down);
}
