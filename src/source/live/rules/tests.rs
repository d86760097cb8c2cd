use super::*;
use crate::source::live::usb::{INTEL_CAMERAS, PRIMESENSE, REALSENSE};

#[test]
fn the_rules_that_are_written_cover_every_camera_that_is_recognised() {
    let root = tempfile::tempdir().unwrap();
    let rules = std::fs::read_to_string(write_under(root.path()).unwrap()).unwrap();
    let intels: String = rules.lines().filter(|line| line.contains("\"8086\"")).collect();
    for product in INTEL_CAMERAS {
        assert!(intels.contains(&format!("{product:04x}")), "no rule has {product:04x}");
    }
    for vendor in [REALSENSE, PRIMESENSE] {
        assert!(rules.contains(&format!("==\"{vendor:04x}\", GOTO")), "no rule has {vendor:04x}");
    }
}
