use std::io::Read;

use serde_json::Value;

use super::*;
use crate::finish::{Kind, Measurement};
use crate::geometry::{Image, Surface, SurfacePoint, Texture, Units};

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
    handed_out(name, &Handout::of(surface))
}

fn handed_out(name: &str, handout: &Handout) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    Format::of(&path).unwrap().write(&path, handout).unwrap();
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
    let texture = Texture { atlas: atlas.into(), coordinates: vec![[0.5, 0.25]; 4] };
    Format::Obj
        .write(
            &folder.path().join("my_scan.obj"),
            &Handout { texture: Some(&texture), ..Handout::of(&square()) },
        )
        .unwrap();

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
    assert_eq!(
        message,
        "a.fbx: end the name in .ply, .obj, .stl, .glb, .3mf, .e57, .las, .html, .csv or .txt to choose a format"
    );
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
fn an_empty_model_is_told_from_the_smallest_one_in_every_format_that_can_be_empty() {
    let folder = tempfile::tempdir().unwrap();
    for (format, extension) in &Format::ALL[..4] {
        let path = folder.path().join("a").with_extension(extension);
        assert!(!format.holds_a_model(&path), "a missing {extension}");
        format.write(&path, &Handout::of(&Surface::default())).unwrap();
        assert!(!format.holds_a_model(&path), "an empty {extension}");
        format.write(&path, &Handout::of(&square())).unwrap();
        assert!(format.holds_a_model(&path), "a square as {extension}");
    }
}

#[test]
fn the_other_formats_are_never_written_empty() {
    let folder = tempfile::tempdir().unwrap();
    for (format, extension) in &Format::ALL[4..] {
        let path = folder.path().join("a").with_extension(extension);
        let message = format.write(&path, &Handout::of(&Surface::default())).unwrap_err().to_string();
        assert!(message.contains("nothing was written"), "{message}");
        assert!(!path.exists(), "{extension}");
    }
}

fn named(name: &str) -> Measurement {
    Measurement {
        name: name.into(),
        kind: Kind::Distance,
        points: vec![[0.0; 3].into(), [0.0, 0.762, 0.0].into()],
    }
}

#[test]
fn a_measurements_name_stays_text_in_a_table() {
    let cases = [
        ("2nd wall", "2nd wall"),
        ("Tür, \"links\"\nunten", "Tür, \"links\"\nunten"),
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'\t@SUM(A1)"),
        ("-left", "'-left"),
        ("007", "'007"),
        ("1/2", "'1/2"),
        ("1e5", "'1e5"),
    ];
    let measurements = cases.map(|(name, _)| named(name));
    let table = handed_out(
        "a.csv",
        &Handout { measurements: &measurements, units: Units::Imperial, ..Handout::of(&square()) },
    );
    let mut reader = csv::Reader::from_reader(&table[..]);
    assert_eq!(reader.headers().unwrap(), vec!["name", "kind", "value", "unit", "text"]);
    let rows: Vec<_> = reader.into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), cases.len());
    for (row, (_, name)) in rows.iter().zip(cases) {
        assert_eq!(row, &vec![name, "distance", "2.500000", "ft", "2 ft 6 in"]);
    }
}

#[test]
fn no_name_or_title_can_end_an_element_of_the_page() {
    let hostile = "</script></title><!-- @@model@@ &amp;";
    let square = square();
    let page = |text: &str| {
        let handout = Handout { title: text, measurements: &[named(text)], ..Handout::of(&square) };
        String::from_utf8(handed_out("a.html", &handout)).unwrap()
    };
    let plain = page("plain");
    assert!(!plain.contains("@@"), "a name in the template was not filled in");
    assert_eq!(page(hostile).matches('<').count(), plain.matches('<').count());
    assert!(page(hostile).contains("<h1>&lt;/script&gt;&lt;/title&gt;&lt;!-- @@model@@ &amp;amp;</h1>"));
}

#[test]
fn three_mf_is_in_millimetres_with_z_up_and_joins_the_points_that_a_texture_split() {
    let mut split = square();
    split.points.push(split.points[1]);
    split.triangles[1][0] = 4;
    let texture = Texture {
        atlas: Image { size: [1, 1], pixels: vec![[9; 3]] }.into(),
        coordinates: vec![[0.5, 0.25]; 5],
    };
    for (texture, colour) in [
        (None, r##"<m:color color="#C8640A"/>"##),
        (Some(&texture), r#"<m:tex2coord u="0.500000" v="0.750000"/>"#),
    ] {
        let package = handed_out("a.3mf", &Handout { texture, title: "<a>\u{1}", ..Handout::of(&split) });
        let mut package = zip::ZipArchive::new(std::io::Cursor::new(package)).unwrap();
        assert_eq!(package.by_name("3D/Textures/texture.jpg").is_ok(), texture.is_some());
        let mut model = String::new();
        package.by_name("3D/3dmodel.model").unwrap().read_to_string(&mut model).unwrap();
        assert_eq!(model.matches("<vertex ").count(), 4);
        assert_eq!(model.matches(colour).count(), 5);
        for part in
            [r#"<vertex x="10" y="2000" z="-10"/>"#, r#"v1="1" v2="2" v3="3" pid="2" p1="4""#, ">&lt;a&gt; <"]
        {
            assert!(model.contains(part), "{part} is not in {model}");
        }
    }
}
