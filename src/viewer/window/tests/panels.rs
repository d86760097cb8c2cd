//! The panels' controls.

use egui_kittest::kittest::NodeT;

use super::*;

#[test]
fn export_writes_into_the_typed_folder() {
    let mut window = finished(3);
    let folder = tempfile::tempdir().unwrap();
    click(&mut window, "4  Export");
    answer_dialog(&mut window, "Trajectory and report", &folder.path().join("my scan"));
    wait_for(&mut window, |snapshot| !snapshot.messages.is_empty());
    window.get_by_label_contains("Exported");
    let trajectory = std::fs::read_to_string(folder.path().join("my scan/trajectory.txt")).unwrap();
    assert_eq!(trajectory.lines().count(), 3);
    click(&mut window, "Dismiss");
    assert!(window.query_by_label_contains("Exported").is_none());
}

#[test]
fn the_surf_panel_shows_matches_and_its_controls_act_at_once() {
    let mut window = window_on(|config| Ok(room([320, 240], 8).source(config)));
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Finished);
    click(&mut window, "SURF");
    wait_for(&mut window, |snapshot| snapshot.scan.features.is_some());
    let first = latest(&window).scan.features.clone().unwrap();
    let inliers = first.matches.iter().filter(|(_, is_inlier)| *is_inlier).count();
    assert!(inliers > 30, "{inliers} inliers");
    assert!(inliers < first.matches.len(), "all {inliers} matches are inliers");
    assert!(first.keyframe.is_some());
    assert!(!first.landmarks.is_empty());
    window.get_by_label(&format!("{inliers} inliers"));

    window.get_by_role_and_label(Role::Slider, "Threshold").set_value_accesskit(2000.0);
    click(&mut window, "Upright");
    wait_for(&mut window, |snapshot| {
        let keypoints = &snapshot.scan.features.as_ref().unwrap().keypoints;
        keypoints.len() < first.keypoints.len() / 2
            && keypoints.iter().all(|keypoint| keypoint.angle == 270.0)
    });
    click(&mut window, "SURF");
    wait_for(&mut window, |snapshot| snapshot.scan.features.is_none());
}

#[test]
fn the_error_is_plotted_and_every_control_has_a_name() {
    let mut window = finished(12);
    for label in ["First person", "Tracking", "Performance", "Settings", "Expert", "kiosk", "source"] {
        window.get_all_by_label(label).next().unwrap().click_accesskit();
        window.run_steps(3);
    }
    wait_for(&mut window, |snapshot| snapshot.scan.errors.len() == 12);
    window.get_by_label_contains("Error against ground truth: 0.");
    let roles =
        [Role::Button, Role::CheckBox, Role::ComboBox, Role::Slider, Role::SpinButton, Role::TextInput];
    let controls: Vec<_> = roles.into_iter().flat_map(|role| window.query_all_by_role(role)).collect();
    assert!(controls.len() > 60, "{} controls", controls.len());
    for control in controls {
        let name = control.accesskit_node().label().unwrap_or_default();
        assert!(!name.is_empty(), "{control:?} has no name");
    }
}
