//! Textures, measurements and objects.

use nalgebra::Point3;

use super::*;
use crate::finish::{Neighbours, pick};
use crate::scanner::finishing::{Export, photos};
use crate::source::demo::Solid;

#[test]
fn five_millimetre_stripes_are_legible_in_a_texture_of_one_centimetre_voxels() {
    let path = |time_s: f64| looking([0.2 * time_s, 0.0, 0.4], [10.0 * time_s, 0.0, 0.0]);
    let mut demo = wall(Paint::Bricks, path).sized([640, 480], 24);
    demo.actors = |_| vec![Solid::block([0.0, -0.15, 1.2], [0.4, 0.3, 0.03], Paint::Bars(0.005))];
    let mut scanner = scan_all(&demo, &Config::default());
    let finished = Export::default().finished(&mut scanner).unwrap();
    let (mesh, texture) = finished.surface.textured(|| photos(&scanner, &finished.levelling)).unwrap();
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

#[test]
fn a_known_length_in_the_demo_measures_true() {
    let demo = room([640, 480], 20);
    let mut scanner = scan_all(&demo, &Config::default());
    let mesh = scanner.mesh().unwrap();
    let scan_from_truth = demo.truth_from_scan(&scanner).inverse().cast::<f32>();
    let mut neighbours = Neighbours::new(scanner.gpu()).unwrap();
    let mut pick_at = |target: Vector3<f32>, offset: [f32; 3]| {
        let origin = scan_from_truth * Point3::from(target + Vector3::from(offset));
        let direction = scan_from_truth * -Vector3::from(offset).normalize();
        pick([&mesh].into_iter(), [origin.coords, direction], scanner.voxel_m(), &mut neighbours).unwrap()
    };
    // From the front of the sofa's back to the top of the coffee table, each along a ray of its own.
    let sofa = Vector3::new(0.0, -0.52, 1.74);
    let table = Vector3::new(0.0, -0.43, 1.74 - (1.0f32 - 0.09 * 0.09).sqrt());
    let true_m = (sofa - table).norm();
    let measured_m =
        (pick_at(sofa, [0.1, -0.3, -1.0]).unwrap() - pick_at(table, [-0.2, -1.0, -0.4]).unwrap()).norm();
    println!("{true_m} m measures {measured_m} m");
    assert!((measured_m - true_m).abs() < 0.003, "{true_m} m measures {measured_m} m");
    assert_eq!(pick_at(Vector3::new(0.0, -9.0, 0.0), [0.0, 1.0, 0.0]), None);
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
