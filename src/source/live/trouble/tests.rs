use super::*;
use crate::testing::put;

/// What is said of one USB device, with both drivers missing or both there.
fn said_of(vendor: &str, product: &str, may_open: bool, has_drivers: bool) -> String {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in [("idVendor", vendor), ("idProduct", product), ("busnum", "2"), ("devnum", "14")] {
        put(root.path(), &format!("sys/bus/usb/devices/2-3/{name}"), format!("{text}\n"));
    }
    if may_open {
        put(root.path(), "dev/bus/usb/002/014", "");
    }
    let problems = ["no SDK".to_owned(), "no OpenNI".to_owned()];
    let [realsense, openni] = problems.each_ref().map(|problem| Some(problem).filter(|_| !has_drivers));
    why_none_of(&usb::plugged(root.path()), realsense, openni)
}

#[test]
fn no_camera_no_permission_and_busy_each_have_their_message() {
    assert_eq!(said_of("8086", "0aaa", true, true), ABSENT);
    for (vendor, product) in [("8086", "0b07"), ("38e5", "0001"), ("1d27", "0601")] {
        assert_eq!(said_of(vendor, product, false, true), forbidden());
        assert_eq!(said_of(vendor, product, true, true), BUSY);
    }
}

#[test]
fn a_camera_that_the_drivers_do_not_know_is_named() {
    for (product, model) in [("0b64", "an L515"), ("0aa5", "an SR300")] {
        let said = said_of("8086", product, true, true);
        assert!(said.starts_with(model), "{said}");
        assert!(said.contains("2.54.2"), "{said}");
    }
    assert_eq!(said_of("045e", "02ae", true, true), FIRST_KINECT);
}

#[test]
fn the_missing_driver_that_is_named_is_the_cameras_own() {
    assert_eq!(said_of("8086", "0b5c", true, false), "no SDK");
    assert_eq!(said_of("1d27", "0600", true, false), "no OpenNI");
}

#[test]
fn only_the_errors_that_no_other_mode_cures_are_explained() {
    assert_eq!(explained("xioctl(VIDIOC_S_FMT) failed Last Error: Device or resource busy").unwrap(), BUSY);
    assert_eq!(explained("Cannot open '/dev/video0' Last Error: Permission denied"), Some(forbidden()));
    assert_eq!(explained("Couldn't resolve requests"), None);
}
