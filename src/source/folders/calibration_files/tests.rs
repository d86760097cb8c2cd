use super::*;
use crate::geometry::Distortion;
use crate::source::folders::lines::is_separator;
use crate::source::folders::lines::tests::{noise, separator};
use crate::source::tests::{assert_contains, numbers};

#[test]
fn plain_numbers_come_back_as_written_and_any_text_is_survived() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..3000 {
        let gap = separator(&mut random);
        let [fx, fy, cx, cy] = std::array::from_fn(|_| 1.0 + random.f64() * 900.0);
        let camera = parse("txt", &format!("{fx:e}{gap}0{gap}{cx}\n0 {fy} {cy}\n\n0 0 1")).unwrap().remove(0);
        assert_eq!(numbers(&camera.intrinsics), [fx, fy, cx, cy]);

        let noise = noise(&mut random);
        if parse("txt", &noise).is_ok() {
            let words = noise.split(is_separator).count() + noise.matches(['"', '[']).count();
            assert!(words >= 4, "{noise:?} was taken for a camera");
        }
    }
}

const CAMERA: [f64; 4] = [500.0, 510.5, 319.5, 239.25];
const TERMS: Distortion = Distortion::Brown([0.1, -0.2, 0.0, 0.0, 0.05, 0.0, 0.0, 0.0]);

fn camera(extension: &str, text: &str) -> StatedCamera {
    parse(extension, text).unwrap_or_else(|problem| panic!("{problem} in {text}")).remove(0)
}

#[test]
fn visps_px_and_py_are_focal_lengths() {
    let stated = camera("json", r#"{"px": 500, "py": 510.5, "u0": 319.5, "v0": 239.25}"#);
    assert_eq!(numbers(&stated.intrinsics), CAMERA);
}

#[test]
fn every_tools_file_gives_the_camera_its_size_and_its_distortion() {
    let files = [
        (
            "yaml",
            "image_width: 640\nimage_height: 480\ncamera_name: a\ncamera_matrix:\n  rows: 3\n  cols: 3\n  \
             data: [500, 0, 319.5, 0, 510.5, 239.25, 0, 0, 1]\ndistortion_model: plumb_bob\n\
             distortion_coefficients:\n  data: [0.1, -0.2, 0, 0, 0.05]\n\
             projection_matrix:\n  data: [490, 0, 300, 0, 0, 490, 200, 0, 0, 0, 1, 0]\n",
        ),
        (
            "yml",
            "%YAML:1.0\n---\nimage_width: 640\nimage_height: 480\ncameraMatrix: !!opencv-matrix\n   rows: 3\n   \
             dt: d\n   data: [ 500., 0., 3.195e+02, 0.,\n       510.5, 239.25, 0., 0., 1. ]\n\
             distCoeffs: !!opencv-matrix\n   data: [ .1, -.2, 0., 0., .05 ]\n",
        ),
        (
            "txt",
            "header: \n  seq: 1\nheight: 480\nwidth: 640\ndistortion_model: \"plumb_bob\"\nD: [0.1, -0.2, 0, 0, 0.05]\n\
             K: [500, 0, 319.5, 0, 510.5, 239.25, 0, 0, 1]\nroi: \n  height: 0\n  width: 0\n---\nheader: [cut off",
        ),
        (
            "yaml",
            "%YAML:1.0\nCamera.type: \"PinHole\"\nCamera.fx: 500\nCamera.fy: 510.5\nCamera.cx: 319.5\n\
             Camera.cy: 239.25\nCamera.k1: 0.1\nCamera.k2: -0.2\nCamera.k3: 0.05\nCamera.width: 640\nCamera.height: 480",
        ),
        (
            "yaml",
            "cam0:\n  intrinsics: [500, 510.5, 319.5, 239.25]\n  resolution:\n  - 640\n  - 480\n  \
             distortion_model: radial-tangential\n  distortion_coeffs: [0.1, -0.2, 0, 0, 0.05]\n",
        ),
        (
            "json",
            r#"{"width": 640, "height": 480, "lens": {"mtx": [[500, 0, 319.5], [0, 510.5, 239.25], [0, 0, 1]],
                "dist": [[0.1, -0.2, 0, 0, 0.05]]}}"#,
        ),
        (
            "txt",
            "width = 640\nheight = 480\nfx = 500\nfy = 510,5\ncx: 319.5, cy: 239.25\ndist = [0.1, -0.2, 0, 0, 0.05]",
        ),
    ];
    for (extension, text) in files {
        let camera = camera(extension, text);
        assert_eq!(numbers(&camera.intrinsics), CAMERA, "{text}");
        assert_eq!(camera.intrinsics.size(), [640, 480], "{text}");
        assert_eq!(camera.distortion, Ok(TERMS), "{text}");
    }
}

#[test]
fn numbers_are_read_as_people_type_them_and_have_no_size() {
    let texts = [
        "500 510,5 319,5 239,25",
        "Camera matrix of 5 May\n500;0;319,5\n0;510,5;239,25\n0;0;1",
        "\"500\",\"510,5\",\"319,5\",\"239,25\"",
        "cx,cy,fx,fy\n319.5,239.25,500,510.5",
        "fx fy cx cy\n500 510.5 319.5 239.25",
        "K = np.array([[500,0,319.5], [0,510.5,239.25], [0,0,1]])",
        "[500,0,319.5;0,510.5,239.25;0,0,1]",
        "[[500.     0.   319.5 ]\n [  0.   510.5  239.25]\n [  0.     0.     1.  ]]",
        "500 510.5 319.5 239.25 0.1 -0.2 0 0 0.05",
    ];
    for text in texts {
        let camera = camera("txt", text);
        assert_eq!(numbers(&camera.intrinsics), CAMERA, "{text}");
        assert_eq!(camera.intrinsics.size(), [0, 0], "{text}");
    }
}

#[test]
fn a_depth_scale_is_read_as_its_tool_means_it() {
    let cases = [
        (r#""depth_scale": 4000"#, Some(DepthScale::Metres(0.00025))),
        (r#""depth_scale": 0.00025"#, Some(DepthScale::Metres(0.00025))),
        (r#""DepthMapFactor": 5000"#, Some(DepthScale::Metres(0.0002))),
        (r#""depth_scale": 0.1"#, Some(DepthScale::NearOne(0.1))),
        (r#""depth_scale": 1, "cam_K": [5, 0, 3, 0, 5, 2, 0, 0, 1]"#, Some(DepthScale::Metres(0.001))),
        (r#""scale": 0.5"#, None),
    ];
    for (field, scale) in cases {
        let text = format!(r#"{{"fx": 5, "fy": 5, "cx": 3, "cy": 2, {field}}}"#);
        assert_eq!(camera("json", &text).depth_scale, scale, "{field}");
    }
}

#[test]
fn a_file_that_holds_no_camera_says_why() {
    let cases = [
        ("yaml", "a: 1\nK: [1, 2\nb: }".to_owned(), "not valid YAML"),
        ("yaml", "- ".repeat(100), "limit of 32 levels"),
        ("yaml", "K: [1, 2, 3]".into(), "its 3 numbers"),
        ("json", r#"{"K": [5, null, 3, 2]}"#.into(), "not a number"),
        ("json", "// mine\n{}".into(), "not valid JSON"),
        ("json", "{}".into(), "neither a camera matrix"),
        ("txt", "500 5l0 319 239".into(), "\"5l0\" on line 1"),
        ("txt", "1 ".repeat(26), "disparity"),
    ];
    for (extension, text, cause) in cases {
        assert_contains(&parse(extension, &text).err().unwrap(), cause);
    }
}
