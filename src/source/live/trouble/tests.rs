use super::*;
use crate::testing::put;

#[test]
fn no_camera_no_permission_and_busy_each_have_their_message() {
    let root = tempfile::tempdir().unwrap();
    let plug = |port: &str, product: &str| {
        for (name, text) in
            [("idVendor", "8086\n"), ("product", product), ("busnum", "2\n"), ("devnum", "14\n")]
        {
            put(root.path(), &format!("sys/bus/usb/devices/{port}/{name}"), text);
        }
    };
    plug("1-1", "Bluetooth\n");
    assert_eq!(why_none_under(root.path()), ABSENT);
    plug("2-3", "Intel(R) RealSense(TM) Depth Camera 435 \n");
    assert_eq!(why_none_under(root.path()), PERMISSION);
    put(root.path(), "dev/bus/usb/002/014", "");
    assert_eq!(why_none_under(root.path()), BUSY);
}

#[test]
fn only_the_errors_that_no_other_mode_cures_are_explained() {
    assert_eq!(explained("xioctl(VIDIOC_S_FMT) failed Last Error: Device or resource busy"), Some(BUSY));
    assert_eq!(explained("Cannot open '/dev/video0' Last Error: Permission denied"), Some(PERMISSION));
    assert_eq!(explained("Couldn't resolve requests"), None);
}
