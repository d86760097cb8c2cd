//! Textures, measurements and objects.

use super::*;
use crate::finish::{Kind, MAX_ATLAS_SIDE, Measurement, Surroundings, Textured, hit};
use crate::geometry::{Photograph, moved_point};
use crate::source::demo::Solid;

/// A wall with a panel of 5 mm stripes on it.
fn striped(size: [usize; 2]) -> Demo {
    let path = |time_s: f64| looking([0.2 * time_s, 0.0, 0.4], [10.0 * time_s, 0.0, 0.0]);
    let mut demo = wall(Paint::Bricks, path).sized(size, 24);
    demo.actors = |_| vec![Solid::block([0.0, -0.15, 1.2], [0.4, 0.3, 0.03], Paint::Bars(0.005))];
    demo
}

#[test]
fn five_millimetre_stripes_are_legible_in_a_texture_of_one_centimetre_voxels() {
    assert_stripes_are_legible(&mut scan_all(&striped([640, 480]), &Config::default()));
}

#[test]
fn the_sharpest_photographs_are_saved_at_full_size_and_give_the_texture() {
    let large = Arc::new(striped([640, 480]).all_frames());
    let mut demo = striped([160, 120]);
    let camera = large[0].calibration.depth.shrunk(4);
    demo.calibration = crate::geometry::Calibration::registered(camera, 0.001, Some(camera.size()));
    // The small images show the panel as grey, so its stripes can only come from the photographs.
    demo.actors = |_| vec![Solid::block([0.0, -0.15, 1.2], [0.4, 0.3, 0.03], Paint::Plain([130; 3]))];
    let mut frames = demo.all_frames();
    for (index, frame) in frames.iter_mut().enumerate() {
        frame.given_pose = Some((demo.path)(frame.stamp_s));
        let large = large.clone();
        let read = move || crate::images::encode_jpeg(&large[index].colour.as_ref().unwrap().image, 90);
        frame.photograph = Some(Photograph { size: [640, 480], read: Arc::new(read) });
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dlscan");
    scanned(&frames, &config(&["source.use_poses=fixed"])).save(&path).unwrap();
    let mut reopened = Scanner::open(&path, &Config::default()).unwrap();
    let kept = &reopened.map.atlas().kept;
    let full_size = kept.iter().filter(|kept| kept.frame.largest_size() == [640, 480]).count();
    assert!((2..kept.len() / 2).contains(&full_size), "{full_size} of {} frames", kept.len());
    assert_stripes_are_legible(&mut reopened);

    for frame in &mut frames {
        frame.photograph.as_mut().unwrap().read =
            Arc::new(|| Err(crate::Error::input("rgb.mp4", "it has gone")));
    }
    let mut scanner = scanned(&frames[..3], &Config::default());
    scanner.save(&path).unwrap();
    assert!(scanner.warnings().concat().contains("less sharp: rgb.mp4"), "{:?}", scanner.warnings());
}

#[track_caller]
fn assert_stripes_are_legible(scanner: &mut Scanner) {
    let photos = scanner.photos(None, &Default::default()).unwrap();
    let Textured { surface: mesh, texture } =
        scanner.mesh().unwrap().textured(&photos, MAX_ATLAS_SIDE).unwrap();
    let [width, height] = texture.atlas.size;
    let mut right = 0;
    let mut all = 0;
    for triangle in &mesh.triangles {
        let corners = triangle.map(|corner| corner as usize);
        let is_on_panel = mesh.points[corners[0]].at().xy().abs() < [0.19, 0.14].into();
        if !is_on_panel {
            continue;
        }
        let x = corners.iter().map(|&at| mesh.points[at].position[0]).sum::<f32>() / 3.0;
        let [u, v] =
            [0, 1].map(|axis| corners.iter().map(|&at| texture.coordinates[at][axis]).sum::<f32>() / 3.0);
        let level =
            texture.atlas.pixels[(v * height as f32) as usize * width + (u * width as f32) as usize][0];
        let should_be_light = (x / 0.01).rem_euclid(1.0) < 0.5;
        if (level > 128) == should_be_light {
            right += 1;
        }
        all += 1;
    }
    println!("{right} of {all} samples are in the right stripe");
    assert!(all > 1000, "only {all} triangles are on the panel");
    // Each sample is a pixel from a stripe's edge, and chance gets half of them right.
    assert!(right * 10 > all * 8, "{right} of {all}");
}

/// The distance between two clicks. Each is a point of the scene, and the offset of the eye from it.
fn clicked_distance_m(demo: &Demo, scanner: &mut Scanner, clicks: [[[f32; 3]; 2]; 2]) -> f64 {
    let mesh = scanner.mesh().unwrap();
    let scan_from_truth = demo.truth_from_scan(scanner).inverse().cast::<f32>();
    let spots = clicks.map(|click| {
        let [target, offset] = click.map(Vector3::from);
        let ray = [moved_point(&scan_from_truth, &(target + offset)), scan_from_truth * -offset.normalize()];
        Surroundings::of(&mesh, hit([&mesh].into_iter(), ray).unwrap().at, 0.02, scanner.voxel_m()).spot()
    });
    Measurement::through(String::new(), Kind::Distance, &spots).unwrap().value(None).unwrap()
}

#[test]
fn a_known_length_in_the_demo_measures_true() {
    let demo = room([640, 480], 20);
    // From the front of the sofa's back to the top of the coffee table, each along a ray of its own.
    let sofa = [0.0, -0.52, 1.74];
    let table = [0.0, -0.43, 1.74 - (1.0f32 - 0.09 * 0.09).sqrt()];
    let clicks = [[sofa, [0.1, -0.3, -1.0]], [table, [-0.2, -1.0, -0.4]]];
    let measured_m = clicked_distance_m(&demo, &mut scan_all(&demo, &Config::default()), clicks);
    assert!((measured_m - 1.0).abs() < 0.003, "1 m measures {measured_m} m");
}

#[test]
fn the_snapped_distance_between_the_demo_rooms_walls_is_right_to_3_mm() {
    let demo = room([320, 240], 390);
    let mut scanner = scan_all(&demo, &config(&["source.stride=3"]));
    for [left, right] in
        [[[-1.0, -0.7], [-1.1, -0.2]], [[-1.0, 0.9], [-1.0, 1.6]], [[-1.0, 0.9], [-1.1, -0.2]]]
    {
        let clicks =
            [[[-2.2, left[0], left[1]], [0.1, 0.0, 0.0]], [[2.2, right[0], right[1]], [-0.1, 0.0, 0.0]]];
        let measured_m = clicked_distance_m(&demo, &mut scanner, clicks);
        println!("4.4 m measures {measured_m} m");
        assert!((measured_m - 4.4).abs() < 0.003, "4.4 m measures {measured_m} m");
    }
}

#[test]
fn a_turntable_before_a_fixed_camera_gives_the_object_alone() {
    let demo = Demo::named("turntable").unwrap();
    let settings = [&crate::config::OBJECT_SETTINGS[..], &["source.stride=3"]].concat();
    let mut scanner = scan_all(&demo, &config(&settings));
    let behind = scanner.mesh().unwrap().points.iter().filter(|point| point.normal()[2] > 0.5).count();
    let points: Vec<_> = true_mesh(&demo, &mut scanner).points.iter().map(SurfacePoint::at).collect();
    let truth = demo.scene_at(0);
    let mut gaps_m: Vec<f32> = points.iter().map(|point| truth.distance(point).abs()).collect();
    gaps_m.sort_by(f32::total_cmp);
    let count = points.len();
    let most_m = gaps_m[count * 9 / 10];
    let widest_m = points.iter().map(|point| point.xz().norm()).fold(0.0, f32::max);
    println!(
        "turntable: median {} m, 90% within {most_m} m, {behind} of {count} points face away",
        gaps_m[count / 2]
    );
    assert!(most_m < 0.003, "90% are within {most_m} m");
    assert!(behind * 8 > count, "only {behind} of {count} points are on its back");
    assert!(widest_m < 0.2, "a point is {widest_m} m from the axis");
}
