use serde_json::Value;

use super::*;
use crate::geometry::{Image, SurfacePoint};

/// A square of 1 cm at z = 2 m, facing -z.
fn square() -> Surface {
    let point = |[x, y]: [f32; 2]| SurfacePoint {
        position: [x, y, 2.0],
        normal: [0, 0, -127, 0],
        colour: [200, 100, 10, 255],
        weight: 1.0,
    };
    let points = [[0.0, 0.0], [0.01, 0.0], [0.0, 0.01], [0.01, 0.01]].map(point).into();
    Surface { points, triangles: vec![[0, 2, 1], [1, 2, 3]] }
}

fn written(name: &str, surface: &Surface) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    Format::of(&path).unwrap().write(&path, surface, None).unwrap();
    std::fs::read(path).unwrap()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect()
}

#[test]
fn obj_is_in_metres_with_y_up_and_counts_from_one() {
    let obj = String::from_utf8(written("a.OBJ", &square())).unwrap();
    assert!(obj.contains("v 0.01 -0.01 -2 0.7843 0.3922 0.0392\n"), "{obj}");
    assert!(obj.contains("f 1//1 3//3 2//2\n"), "{obj}");
}

#[test]
fn a_textured_obj_names_the_files_beside_it_and_counts_v_from_the_bottom() {
    let folder = tempfile::tempdir().unwrap();
    let atlas = Image { size: [1, 1], pixels: vec![[9; 3]] };
    let texture = Texture { atlas, coordinates: vec![[0.5, 0.25]; 4] };
    Format::Obj.write(&folder.path().join("my_scan.obj"), &square(), Some(&texture)).unwrap();

    let obj = std::fs::read_to_string(folder.path().join("my_scan.obj")).unwrap();
    assert!(obj.contains("mtllib my_scan.mtl\n"), "{obj}");
    assert!(obj.contains("vt 0.500000 0.750000\n"), "{obj}");
    assert!(obj.contains("f 1/1/1 3/3/3 2/2/2\n"), "{obj}");
    let library = std::fs::read_to_string(folder.path().join("my_scan.mtl")).unwrap();
    assert!(library.contains("map_Kd my_scan_texture.png\n"), "{library}");
    assert!(folder.path().join("my_scan_texture.png").exists());
}

#[test]
fn stl_is_in_millimetres_with_z_up() {
    let stl = written("a.stl", &square());
    assert_eq!(stl.len(), 184);
    assert_eq!(floats(&stl[84..120]), [0.0, -1.0, 0.0, 0.0, 2000.0, 0.0, 0.0, 2000.0, -10.0]);
}

#[test]
fn glb_has_y_up_and_linear_colours() {
    let glb = written("a.glb", &square());
    let word_at = |offset: usize| u32::from_le_bytes(glb[offset..offset + 4].try_into().unwrap()) as usize;
    assert_eq!(word_at(8), glb.len());
    let json_length = word_at(12);
    let root: Value = serde_json::from_slice(&glb[20..20 + json_length]).unwrap();
    let binary = &glb[28 + json_length..];
    assert_eq!(root["accessors"][0]["max"][2], -2.0);

    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let values_of = |attribute: &str| {
        let accessor = number(&root["meshes"][0]["primitives"][0]["attributes"][attribute]);
        let view = number(&root["accessors"][accessor]["bufferView"]);
        floats(&binary[number(&root["bufferViews"][view]["byteOffset"])..])
    };
    assert_eq!(values_of("NORMAL")[..3], [0.0, 0.0, 1.0]);
    let red = values_of("COLOR_0")[0];
    assert!((red - 0.5776).abs() < 1e-3, "{red}");
}

#[test]
fn an_empty_surface_still_gives_a_glb() {
    assert!(written("empty.glb", &Surface::default()).starts_with(b"glTF"));
}

#[test]
fn an_unknown_extension_is_refused_with_the_known_ones() {
    let message = Format::of("a.fbx".as_ref()).unwrap_err().to_string();
    assert_eq!(message, "a.fbx: end the name in .ply, .obj, .stl or .glb to choose a format");
}

#[test]
fn no_two_models_share_a_texture_and_each_names_its_own_in_one_word() {
    let names = ["my_room.obj", "my room.obj", "my#room.obj", "-my_room.obj", "my_room.OBJ", "--.obj"];
    let files: std::collections::BTreeSet<_> =
        names.iter().flat_map(|name| Format::Obj.texture_files(name.as_ref())).collect();
    assert_eq!(files.len(), 2 * names.len(), "{files:?}");
    for file in files {
        let name = file.to_str().unwrap();
        assert!(!name.contains([' ', '#']), "{name}");
        assert!(!name.starts_with('-'), "{name}");
    }
}

#[test]
fn an_empty_model_is_told_from_the_smallest_one_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    for (format, extension) in Format::ALL {
        let path = folder.path().join("a").with_extension(extension);
        assert!(!format.holds_a_model(&path), "a missing {extension}");
        format.write(&path, &Surface::default(), None).unwrap();
        assert!(!format.holds_a_model(&path), "an empty {extension}");
        format.write(&path, &square(), None).unwrap();
        assert!(format.holds_a_model(&path), "a square as {extension}");
    }
}
