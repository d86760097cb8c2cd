use super::*;

#[track_caller]
fn assert_refused(assignment: &str, expected: &str) {
    let message = Config::default().set([assignment]).unwrap_err().to_string();
    assert!(message.contains(expected), "{assignment}: {message}");
}

#[test]
fn every_numeric_key_has_a_range_that_the_file_states_and_its_default_meets() {
    for (section, keys) in &Config::default().table {
        for (key, value) in keys.as_table().unwrap() {
            let name = format!("{section}.{key}");
            check::value(&name, value, value.clone()).unwrap();
            if value.is_float() || value.is_integer() {
                let range = check::range_of(&name).expect(&name);
                let own_section = DEFAULTS.split(&format!("\n[{section}]")).nth(1).unwrap();
                let above = own_section.split(&format!("\n{key} =")).next().unwrap();
                let comment = above.rsplit('#').next().unwrap();
                let stated = format!("[{}, {}]", range.start(), range.end());
                assert!(comment.contains(&stated), "{name}: {comment}");
            }
        }
    }
}

#[test]
fn errors_name_the_key() {
    assert_refused("volume.voxel=1", "unknown setting `volume.voxel`. [volume] has:");
    assert_refused("voxel_m=1", "unknown setting `voxel_m`");
    assert_refused("volume.voxel_m=7", "`volume.voxel_m` must be between 0.001 and 0.2, not 7");
    assert_refused("volume.voxel_m=nan", "`volume.voxel_m` must be between");
    assert_refused("volume.voxel_m=1cm", "`volume.voxel_m` must be a number");
    assert_refused("volume.voxel_m=0.001", "`sensor.max_depth_m` can be at most 2.00");
    assert_refused("source.stride=1.5", "`source.stride` must be a whole number");
    assert_refused("source.intrinsics=1,2,3", "`source.intrinsics`");
    assert_refused("sensor.min_depth_m=5", "`sensor.min_depth_m`");
    assert_refused("camera.preset=best", "camera.preset");
    assert_refused("oops", "section.key=value");
}

#[test]
fn assignments_are_read_as_typed_and_applied_together() {
    let mut config = Config::default();
    let typed = ["sensor.min_depth_m=5", "sensor.max_depth_m = 8", "device.name=1", "volume.voxel_m=.02"];
    config.set(typed).unwrap();
    config.set(["source.intrinsics=500,501,320.5,240"]).unwrap();
    assert!(config.set(["volume.voxel_m=0.05", "no.such=1"]).is_err());
    let settings = config.settings;
    assert_eq!(settings.sensor.min_depth_m, 5.0);
    assert_eq!(settings.volume.voxel_m, 0.02);
    assert_eq!(settings.device.name, "1");
    assert_eq!(settings.source.intrinsics, [500.0, 501.0, 320.5, 240.0]);
}

#[test]
fn a_file_overrides_only_its_keys_and_is_named_in_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, "\u{feff}[volume]\r\n\tvoxel_m = 0.02\r\n").unwrap();
    let settings = Config::load(&path).unwrap().settings;
    assert_eq!(settings.volume.voxel_m, 0.02);
    assert_eq!(settings.sensor.max_depth_m, 4.0);
    std::fs::write(&path, "[volume]\nvoxel = 0.02\n").unwrap();
    let message = Config::load(&path).unwrap_err().to_string();
    assert!(message.contains("mine.toml"), "{message}");
    assert!(message.contains("volume.voxel"), "{message}");
}

#[test]
fn any_number_is_either_stored_in_range_or_refused_by_name() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let (name, range) = random.choice(check::RANGES).unwrap();
        let given = (random.f64() - 0.2) * 10f64.powi(random.i32(-6..12));
        let given = if random.bool() { given.round() } else { given };
        match Config::default().set([format!("{name}={given}")]) {
            Ok(()) => assert!(range.contains(&given), "{name}={given}"),
            Err(error) => assert!(error.to_string().contains(name), "{error}"),
        }
    }
}

#[test]
fn every_key_is_listed_with_its_comment() {
    let keys = Key::all();
    let config = Config::default();
    assert_eq!(keys.len(), config.table.values().map(|keys| keys.as_table().unwrap().len()).sum::<usize>());
    let about = |name: &str| &keys.iter().find(|key| key.name == name).unwrap().about;
    assert!(about("volume.voxel_m").starts_with("Edge of a voxel"), "{}", about("volume.voxel_m"));
    assert!(about("device.name").starts_with("The OpenCL"), "{}", about("device.name"));
    assert_eq!(about("sensor.min_depth_m"), about("sensor.max_depth_m"));
}

#[test]
fn saving_changes_only_the_named_keys_and_keeps_the_comments() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    let mut config = Config::default();
    let before =
        "# Mine\r\nsensor.max_depth_m = 3\r\n\r\n[volume]\r\n# coarse\r\nvoxel_m = 0.02 # for speed\r\n";
    std::fs::write(&path, before).unwrap();
    config.set(["volume.voxel_m=0.005", "kiosk.title=Say \"cheese\" \\ #1", "source.stride=4"]).unwrap();
    config.save_keys(&path, ["volume.voxel_m", "kiosk.title"].into_iter()).unwrap();
    let after = std::fs::read_to_string(&path).unwrap();
    assert!(after.starts_with(&before.replace("0.02", "0.005")), "{after:?}");
    let Settings { kiosk, source, sensor, .. } = Config::load(&path).unwrap().settings;
    assert_eq!(kiosk.title, "Say \"cheese\" \\ #1");
    assert_eq!(source.stride, 1);
    assert_eq!(sensor.max_depth_m, 3.0);
}

#[test]
fn a_scan_keeps_its_own_settings_and_not_those_of_the_machine() {
    let assignments = Config::default().scan_assignments();
    assert!(assignments.contains(&"volume.voxel_m=0.01".to_owned()), "{assignments:?}");
    for other in ["volume.device_budget_mb", "mapping.memory_mb", "device.", "source."] {
        assert!(!assignments.iter().any(|assignment| assignment.starts_with(other)), "{assignments:?}");
    }
}

#[test]
fn the_kiosks_pin_keeps_its_zeros_and_is_not_among_the_settings_that_are_written_out() {
    let mut config = Config::default();
    config.set(["kiosk.pin=0451", "kiosk.title=Stand"]).unwrap();
    assert_eq!(config.settings.kiosk.pin, "0451");
    assert_eq!(config.changes().keys().collect::<Vec<_>>(), ["kiosk.title"]);
}
