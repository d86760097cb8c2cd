//! Recipes in saved scans.

use nalgebra::{Isometry3, Vector2};

use super::mapping::two_fragments;
use super::saving::records;
use super::*;
use crate::finish::plan::{OpeningKind, PlanEdit};
use crate::finish::{Choice, CropBox, Cut, Edit, Kind, Measurement, Region};
use crate::geometry::{Extent, Plane};
use crate::scan_file;
use crate::scanner::exporting::Export;

fn every_edit() -> Vec<Edit> {
    let motion: Isometry3<f32> = random_pose(&mut fastrand::Rng::with_seed(2), 0.1, 0.3).cast();
    let at = Vector3::new(0.1, 1.3, 1.7);
    let plane = Plane { at, normal: motion * -Vector3::y() };
    let outline = vec![Vector2::new(0.1, 0.2), Vector2::new(0.3, 0.2), Vector2::new(0.1, 0.4)];
    let regions = [
        Region::Lasso { view_from_world: motion, outline },
        Region::Piece(-at),
        Region::Flat(plane),
        Region::Below(plane),
    ];
    let extent = Extent { least: Vector3::repeat(-3.0), most: Vector3::new(0.7, 3.0, 3.0) };
    let mut edits = vec![
        Edit::Measure(Measurement {
            name: "=\"Wand\"\n日本".into(),
            kind: Kind::Angle,
            points: vec![at, -at, 2.0 * at],
        }),
        Edit::Rename(0, "</script>".into()),
        Edit::Choose(vec![
            (Choice::FillHoles, Some(0.07)),
            (Choice::Triangles, Some(900.0)),
            (Choice::Smooth, None),
        ]),
        Edit::Unplace,
        Edit::Up(plane),
        Edit::Front(Vector3::x()),
        Edit::Origin(at),
        Edit::Crop(None),
        Edit::Crop(Some(CropBox { world_from_box: motion, extent })),
        Edit::Fragment(0),
        Edit::DeleteFragment { fragment: 7, keyframes: 2 },
        Edit::Plan(PlanEdit::Name { at, name: "Küche".into() }),
        Edit::Plan(PlanEdit::Move { from: at, to: -at }),
        Edit::Plan(PlanEdit::AddWall { from: at, to: -at }),
        Edit::Plan(PlanEdit::AddOpening { kind: OpeningKind::Window, from: at, to: -at }),
        Edit::Plan(PlanEdit::Delete { at }),
        Edit::Plan(PlanEdit::Tape { at, length_m: 4.21 }),
    ];
    edits.extend(regions.map(|region| Edit::Cut(Cut { region, keeps: false })));
    edits.push(Edit::Forget(0));
    edits
}

fn edited_room(config: &Config) -> Scanner {
    let mut scanner = scan_all(&room([80, 60], 3), config);
    for edit in every_edit() {
        scanner.edit(edit);
    }
    scanner.undo_edit();
    scanner
}

#[test]
fn a_recipe_is_saved_whole_with_what_was_undone_and_leaves_the_scan_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let config = config(&["volume.voxel_m=0.05"]);
    let mut scanner = edited_room(&config);
    let [saved, autosaved] = ["a.dlscan", "b.dlscan"].map(|name| folder.path().join(name));
    scanner.save(&saved).unwrap();
    scanner.save_without_model(&autosaved).unwrap();
    assert_eq!(Scanner::open(&autosaved, &config).unwrap().recipe, scanner.recipe);
    let mut reopened = Scanner::open(&saved, &config).unwrap();
    assert_eq!(reopened.recipe, scanner.recipe);
    assert!(reopened.recipe.can_redo());
    assert_same_scan(&mut reopened, &mut scan_all(&room([80, 60], 3), &config));
}

#[test]
fn a_wrong_recipe_under_a_right_checksum_is_refused_or_harmless() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dlscan");
    let config = config(&["volume.voxel_m=0.05"]);
    edited_room(&config).save(&path).unwrap();
    let whole = std::fs::read(&path).unwrap();
    let records = records(&whole);
    let text = str::from_utf8(records[2]).unwrap();
    let is_number =
        |at: &usize| b":[,".contains(&text.as_bytes()[at - 1]) && text.as_bytes()[*at].is_ascii_digit();
    let numbers: Vec<usize> = (text.find("\"recipe\"").unwrap()..text.len()).filter(is_number).collect();
    let mut random = fastrand::Rng::with_seed(19);
    let mut refused = 0;
    for _ in 0..40 {
        let start = *random.choice(&numbers).unwrap();
        let end = start + text[start..].find([',', ']', '}']).unwrap();
        let changed =
            [&text[..start], random.choice(["0", "77", "-1e38", "1e39", "9999"]).unwrap(), &text[end..]]
                .concat();
        let mut bytes = whole[..12].to_vec();
        for (index, record) in records.iter().enumerate() {
            scan_file::write_record(&mut bytes, if index == 2 { changed.as_bytes() } else { record })
                .unwrap();
        }
        std::fs::write(&path, bytes).unwrap();
        match Scanner::open(&path, &config) {
            Ok(mut scanner) => {
                let export = Export { choices: scanner.choices(), ..Export::default() };
                export.finished(&mut scanner, 64, None).unwrap();
            }
            Err(error) => {
                assert!(error.to_string().contains("damaged"), "{error}");
                refused += 1;
            }
        }
    }
    assert!((10..40).contains(&refused), "{refused} were refused");
}

#[test]
fn a_fragment_is_chosen_by_its_number_or_in_the_recipe_unless_it_was_deleted() {
    let mut scanner = two_fragments(&room([320, 240], 1), &config(&QUICK));
    let [largest, other] = scanner.map.atlas().fragments()[..] else { panic!("there are not two fragments") };
    let triangles = |scanner: &mut Scanner, number: Option<usize>, is_raw: bool| {
        let export = Export { choices: scanner.choices_for(number, is_raw)?, ..Export::default() };
        Ok::<_, crate::Error>(export.finished(scanner, 64, None)?.shaped.surface.triangles.len())
    };
    let first = scanner.mesh().unwrap().triangles.len();
    let second = triangles(&mut scanner, Some(2), false).unwrap();
    assert_ne!(first, second);
    scanner.edit(Edit::Fragment(other));
    assert_eq!(triangles(&mut scanner, None, false).unwrap(), second);
    assert_eq!(triangles(&mut scanner, None, true).unwrap(), first);
    scanner
        .edit(Edit::DeleteFragment { fragment: other, keyframes: scanner.map.atlas().keyframes_in(other) });
    assert_eq!(scanner.choices().fragment, Some(largest));
    for (number, cause) in [(2, "fragment 2 was deleted"), (3, "the scan has 2")] {
        let message = triangles(&mut scanner, Some(number), false).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
