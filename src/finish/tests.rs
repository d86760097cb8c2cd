use nalgebra::Isometry3;

use super::*;
use crate::export::Format;
use crate::geometry::{Extent, Surface, SurfacePoint};
use crate::testing::*;
use nalgebra::Vector3;

/// A square of `side` by `side` points 1 cm apart, facing -z.
fn sheet(side: u32, height: impl Fn(u32) -> f32) -> Surface {
    let point = |at: u32| SurfacePoint {
        position: [(at % side) as f32 * 0.01, (at / side) as f32 * 0.01, height(at)],
        normal: [0, 0, -127, 0],
        colour: [200, 100, 10, 255],
        weight: 1.0,
    };
    let cells = (0..side * (side - 1)).filter(|at| at % side != side - 1);
    let triangles =
        cells.flat_map(|at| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]]).collect();
    Surface { points: (0..side * side).map(point).collect(), triangles }
}

fn area(surface: &Surface) -> f32 {
    surface.triangles.iter().map(|triangle| -surface.face_vector(triangle).z / 2.0).sum()
}

fn enclosed(surface: &Surface) -> f32 {
    surface
        .triangles
        .iter()
        .map(|triangle| surface.face_vector(triangle).dot(&surface.points[triangle[0] as usize].at()) / 6.0)
        .sum()
}

fn finished(surface: &Surface, finishing: Finishing) -> Surface {
    finishing.apply(surface.clone(), &gpu(), 0.01, &mut Vec::new()).unwrap()
}

#[test]
fn small_holes_are_filled_and_large_ones_and_the_outer_rim_are_not() {
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..20 {
        let inner =
            |at: u32, from: u32, to: u32| (from..to).contains(&(at % 60)) && (from..to).contains(&(at / 60));
        let large = sheet(60, |_| 1.0).keeping(&(0..3600).map(|at| !inner(at, 35, 55)).collect::<Vec<_>>());
        let keep: Vec<bool> =
            (0..3600).map(|at| !(inner(at, 35, 55) || inner(at, 3, 30) && random.u8(..40) == 0)).collect();
        let holed = sheet(60, |_| 1.0).keeping(&keep);
        assert!(area(&holed) < area(&large) - 1e-3);
        assert!((area(&holed.with_holes_filled(0.15)) - area(&large)).abs() < 1e-4);
    }
    assert_eq!(sheet(4, |_| 1.0).with_holes_filled(1.0).triangles.len(), 18);
}

#[test]
fn cropping_pieces_and_decimation_keep_what_they_should() {
    let extent = Extent { least: [0.095, -1.0, 0.0].into(), most: [0.305, 1.0, 2.0].into() };
    assert!((area(&sheet(41, |_| 1.0).cropped(&extent)) - 0.2 * 0.4).abs() < 1e-5);
    let split = sheet(41, |_| 1.0).keeping(&(0..41 * 41).map(|at| at % 41 != 5).collect::<Vec<_>>());
    assert!((area(&split.without_pieces_under(0.02)) - 0.34 * 0.4).abs() < 1e-5);
    let few = sheet(41, |at| 1.0 + 0.02 * (at as f32 / 200.0).sin()).decimated(200);
    assert!((100..=200).contains(&few.triangles.len()) && (area(&few) - 0.16).abs() < 1e-3);
}

#[test]
fn neighbours_remove_outliers_smooth_noise_and_give_normals() {
    let noise = |at: u32| 0.004 * (fastrand::Rng::with_seed(at.into()).f32() - 0.5);
    let cloud = Surface {
        triangles: Vec::new(),
        ..sheet(50, |at| 0.005 * (at % 50) as f32 + if at % 499 == 7 { 0.2 } else { noise(at) })
    };
    let off = |point: &SurfacePoint| (point.position[2] - 0.5 * point.position[0]).abs();
    let clean =
        finished(&cloud, Finishing { outlier_sigmas: Some(3.0), normals: Some(32), ..Default::default() });
    assert!(clean.points.len() == 2495 && clean.points.iter().all(|point| off(point) < 0.0021));
    assert!(
        clean
            .points
            .iter()
            .all(|point| Vector3::from(point.normal()).dot(&Vector3::new(0.447, 0.0, -0.894)) > 0.99)
    );
    let smooth = finished(&clean, Finishing { smooth: Some(16), ..Default::default() });
    assert!(median(smooth.points.iter().map(off)) < median(clean.points.iter().map(off)) / 3.0);
}

#[test]
fn a_scanned_room_is_levelled_and_closed_into_a_solid() {
    let demo = room([160, 120], 5);
    let mut scanner = scanned(&demo.all_frames(), &config(&["volume.voxel_m=0.03"]));
    let (mesh, mut random) =
        (scanner.mesh().unwrap().moved(&demo.truth_from_scan(&scanner).cast()), fastrand::Rng::with_seed(16));
    for _ in 0..10 {
        let tilt: Isometry3<f32> = random_pose(&mut random, 2.0, 0.55).cast();
        let back = mesh.clone().moved(&tilt).levelling(&-Vector3::y(), false).unwrap() * tilt;
        assert!(back.rotation.angle() < 0.02 && back.translation.y.abs() < 0.01, "{back}");
    }
    assert_eq!(sheet(20, |_| 1.0).levelling(&-Vector3::y(), true), None);
    for triangles in [None, Some(3000)] {
        let finishing = Finishing { solid: true, triangles, ..Default::default() };
        let solid = finishing.apply(mesh.clone(), &gpu(), 0.03, &mut Vec::new()).unwrap();
        assert!(solid.unpaired_points().is_empty() && enclosed(&solid) > 0.5, "{}", enclosed(&solid));
        assert!(triangles.is_none_or(|count| solid.triangles.len() <= count), "{}", solid.triangles.len());
    }
}

#[test]
fn a_solid_keeps_the_scanned_face_in_place_and_nothing_gives_nothing() {
    let solid = finished(&sheet(31, |_| 1.0), Finishing { solid: true, ..Default::default() });
    let extent = Extent::of(solid.points.iter().map(SurfacePoint::at)).unwrap();
    assert!(
        (extent.least.z - 1.0).abs() < 1e-3
            && (enclosed(&solid) / extent.size().product() - 1.0).abs() < 0.05
    );
    assert!(solid.points.iter().all(|point| point.colour() == [200, 100, 10]));
    let all = Finishing {
        outlier_sigmas: Some(1.0),
        smooth: Some(9),
        fill_holes_m: Some(1.0),
        solid: true,
        triangles: Some(9),
        ..Default::default()
    };
    assert_eq!(finished(&Surface::default(), all), Surface::default());
}

#[test]
fn each_format_has_its_own_axes_units_and_colour_space() {
    let (folder, mesh) = (tempfile::tempdir().unwrap(), sheet(2, |_| 2.0));
    let written = |name: &str, surface: &Surface| {
        let path = folder.path().join(name);
        Format::of(&path).unwrap().write(&path, surface, None).unwrap();
        std::fs::read(path).unwrap()
    };
    let floats =
        |bytes: &[u8]| bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect::<Vec<_>>();
    let obj = String::from_utf8(written("a.OBJ", &mesh)).unwrap();
    assert!(
        obj.contains("v 0.01 -0.01 -2 0.7843 0.3922 0.0392\n") && obj.contains("f 1//1 3//3 2//2\n"),
        "{obj}"
    );
    let stl = written("a.stl", &mesh);
    assert_eq!(
        (stl.len(), floats(&stl[84..120])),
        (184, vec![0.0, -1.0, 0.0, 0.0, 2000.0, 0.0, 0.0, 2000.0, -10.0])
    );

    let glb = written("a.glb", &mesh);
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let (root, binary): (serde_json::Value, _) =
        (serde_json::from_slice(&glb[20..20 + length]).unwrap(), &glb[28 + length..]);
    let colours = &root["accessors"]
        [root["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"].as_u64().unwrap() as usize];
    let offset = root["bufferViews"][colours["bufferView"].as_u64().unwrap() as usize]["byteOffset"]
        .as_u64()
        .unwrap() as usize;
    assert!(root["accessors"][0]["max"][2] == -2.0 && (floats(&binary[offset..])[0] - 0.5776).abs() < 1e-3);
    assert!(
        written("empty.glb", &Surface::default()).starts_with(b"glTF")
            && Format::of("a.fbx".as_ref()).is_err()
    );
}
