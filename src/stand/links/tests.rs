use std::fs::File;

use super::*;
use crate::testing::config;

fn links_in(folder: &Path, settings: &[&str]) -> Links {
    let mut config = config(settings);
    config.set([format!("kiosk.share_folder={}", folder.join("links").display())]).unwrap();
    config.set([format!("kiosk.keep_folder={}", folder.join("kept").display())]).unwrap();
    Links::of(&config.settings.kiosk)
}

fn tokens(links: &Links) -> Vec<String> {
    links.all().into_iter().map(|link| link.token).collect()
}

#[test]
fn every_bit_of_a_token_varies_and_the_oldest_links_make_room() {
    let folder = tempfile::tempdir().unwrap();
    let links = links_in(folder.path(), &["kiosk.share_mb=1"]);
    let made: Vec<String> =
        (0..40).map(|_| links.add(&[(Download::Model, vec![0; 300_000])]).unwrap().token).collect();
    let bits = || made.iter().map(|token| u128::from_str_radix(token, 16).unwrap());
    assert_eq!(bits().fold(0, |any, bits| any | bits), u128::MAX);
    assert_eq!(bits().fold(u128::MAX, |all, bits| all & bits), 0);
    assert_eq!(tokens(&links), made[37..]);
    assert_eq!(links.folder.read_dir().unwrap().count(), 3);
}

#[test]
fn what_has_expired_or_was_left_by_a_crash_is_deleted_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let links = links_in(folder.path(), &[]);
    let plant = |name: &str, record: Option<&str>, age_s: u64| {
        let place = links.folder.join(name);
        std::fs::create_dir_all(&place).unwrap();
        if let Some(record) = record {
            std::fs::write(place.join("link.json"), record).unwrap();
        }
        File::open(&place).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age_s)).unwrap();
        place
    };
    let name = |digit: &str| format!("link-{}", digit.repeat(32));
    let lasting = plant(&name("a"), Some(r#"{"made_s":1.5,"expires_s":1e12,"bytes":7}"#), 999);
    let expired = plant(&name("b"), Some(r#"{"made_s":1.5,"expires_s":2.5,"bytes":7}"#), 0);
    let being_made = plant(&name("c"), None, 0);
    let abandoned = plant(&name("d"), None, 999);
    let damaged = plant(&name("e"), Some("{"), 999);
    let foreign = plant("link-to-my-photos", None, 999);
    links.delete_expired().unwrap();
    assert_eq!([lasting, being_made, foreign].map(|place| place.exists()), [true; 3]);
    assert_eq!([expired, abandoned, damaged].map(|place| place.exists()), [false; 3]);
    assert_eq!(tokens(&links), ["a".repeat(32)]);
}

#[test]
fn deleting_a_link_deletes_the_operators_copy_of_that_model_alone() {
    let folder = tempfile::tempdir().unwrap();
    let links = links_in(folder.path(), &[]);
    for model in [b"mine", b"hers"] {
        kept::add(&links.keep_folder, model, 1000).unwrap();
    }
    let link = links.add(&[(Download::Model, b"mine".into())]).unwrap();
    links.delete(&link).unwrap();
    assert!(!link.is_open());
    assert_eq!(links.folder.read_dir().unwrap().count(), 0);
    let left: Vec<_> =
        kept::visitors(&links.keep_folder).iter().map(|copy| std::fs::read(&copy.path).unwrap()).collect();
    assert_eq!(left, [b"hers"]);
}
