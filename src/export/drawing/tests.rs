use super::footprint::Footprint;
use super::sheet::Sheet;
use super::*;
use crate::finish::plan::{Place, Plan};
use crate::geometry::Units;

const NAME: &str = "<Küche> & \"Bad\"";

fn written(name: &str, units: Units, scale: Option<u32>) -> Result<Vec<u8>> {
    let mut plan = Plan::of_outlines(&[&[[0.0, 0.0], [4.21, 0.0], [4.21, 3.0], [0.0, 3.0]]]);
    plan.rooms[0].name = NAME.into();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    PlanFormat::of(&path)?
        .write(&path, &Drawing { plan: &plan, title: "Flat", units, scale, underlays: &[] })?;
    Ok(std::fs::read(path).unwrap())
}

#[test]
fn a_drawing_states_its_scale_and_keeps_names_as_text() {
    let text = |units, scale| String::from_utf8(written("a.SVG", units, scale).unwrap()).unwrap();
    for part in ["1:50", "12.63 m²", "4.210", "&lt;Küche&gt; &amp;", "width=\"297"] {
        assert!(text(Units::Metric, Some(50)).contains(part), "{part}");
    }
    assert!(text(Units::Imperial, None).contains("13 ft 9 3/4 in"));
}

#[test]
fn a_dxf_has_its_units_and_layers() {
    let drawing = ::dxf::Drawing::load(&mut &written("a.dxf", Units::Metric, None).unwrap()[..]).unwrap();
    assert_ne!(drawing.header.default_drawing_units, ::dxf::enums::Units::Unitless);
    for layer in ["ROOMS", "WALLS", "DIMENSIONS"] {
        assert!(drawing.entities().any(|entity| entity.common.layer == layer), "{layer}");
    }
}

#[test]
fn json_is_in_metres_whatever_the_units() {
    let plan: serde_json::Value =
        serde_json::from_slice(&written("a.json", Units::Imperial, None).unwrap()).unwrap();
    assert_eq!(plan["rooms"][0]["name"], NAME);
    assert_eq!(
        [&plan["rooms"][0]["area_m2"], &plan["rooms"][0]["height_m"], &plan["walls"][0]["length_m"]],
        [12.63, 2.5, 4.21]
    );
}

#[test]
fn another_extension_is_refused_with_the_right_ones() {
    assert!(
        written("a.dwg", Units::Metric, None).unwrap_err().to_string().contains(".pdf, .svg, .dxf or .json")
    );
}

#[test]
fn lines_of_text_overlap_only_where_they_cross() {
    let line = |x, y, angle| Footprint::of("ten letter", Place::new(x, y), 1.0, angle);
    let upright = std::f64::consts::FRAC_PI_2;
    assert!(line(0.0, 0.0, 0.0).overlaps(&line(2.0, 2.0, upright)));
    assert!(!line(0.0, 0.0, 0.0).overlaps(&line(4.0, 2.0, upright)));
    assert!(!line(0.0, 0.0, 0.0).overlaps(&line(0.0, 1.1, 0.0)));
    assert!(!line(0.0, 0.0, 0.8).overlaps(&line(1.6, 0.0, 0.8)));
}

#[test]
fn a_corridors_lengths_keep_clear_of_its_name() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [width_m, length_m] = [1.6 + random.f64(), 10.0 + 15.0 * random.f64()];
        let turn = nalgebra::Rotation2::new(6.3 * random.f64());
        let corners = [[0.0, 0.0], [width_m, 0.0], [width_m, length_m], [0.0, length_m]];
        let plan = Plan::of_outlines(&[&corners.map(|corner| (turn * Place::from(corner)).into())]);
        let sheet = Sheet::of_storey(&plan, 0, 0.1, Units::Metric);
        let texts: Vec<Footprint> = sheet.items.iter().filter_map(|(_, item)| item.footprint()).collect();
        assert!(texts.len() >= 4, "seed {seed}");
        for (index, text) in texts.iter().enumerate() {
            assert!(!texts[..index].iter().any(|other| other.overlaps(text)), "seed {seed}, text {index}");
        }
    }
}
