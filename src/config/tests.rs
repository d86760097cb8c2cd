use super::*;

fn error_of(assignment: &str) -> String {
    Config::default().set([assignment]).unwrap_err().to_string()
}

#[test]
fn every_numeric_key_has_a_range_that_the_file_states_and_its_default_meets() {
    for (section, keys) in &Config::default().table {
        for (key, value) in keys.as_table().unwrap() {
            let name = format!("{section}.{key}");
            check::value(&name, value, value.clone()).unwrap();
            if value.is_float() || value.is_integer() {
                let (_, least, most) = check::RANGES.iter().find(|range| range.0 == name).expect(&name);
                let above = DEFAULTS.split(&format!("\n{key} =")).next().unwrap();
                let comment = above.rsplit('#').next().unwrap();
                assert!(comment.contains(&format!("[{least}, {most}]")), "{name}: {comment}");
            }
        }
    }
}

#[test]
fn errors_name_the_key() {
    assert!(error_of("volume.voxel=1").contains("unknown setting `volume.voxel`. [volume] has:"));
    assert!(error_of("voxel_m=1").contains("unknown setting `voxel_m`"));
    assert!(error_of("volume.voxel_m=7").contains("`volume.voxel_m` must be between 0.001 and 0.2, not 7"));
    assert!(error_of("volume.voxel_m=nan").contains("`volume.voxel_m` must be between"));
    assert!(error_of("volume.voxel_m=1cm").contains("`volume.voxel_m` must be a number"));
    assert!(error_of("volume.voxel_m=0.001").contains("`sensor.max_depth_m` can be at most 2.00"));
    assert!(error_of("source.stride=1.5").contains("`source.stride` must be a whole number"));
    assert!(error_of("source.intrinsics=1,2,3").contains("`source.intrinsics`"));
    assert!(error_of("sensor.min_depth_m=5").contains("`sensor.min_depth_m`"));
    assert!(error_of("camera.preset=best").contains("camera.preset"));
    assert!(error_of("oops").contains("section.key=value"));
}

#[test]
fn assignments_are_read_as_typed_and_applied_together() {
    let mut config = Config::default();
    let typed = ["sensor.min_depth_m=5", "sensor.max_depth_m = 8", "device.name=1", "volume.voxel_m=.02"];
    config.set(typed).unwrap();
    config.set(["source.intrinsics=500,501,320.5,240"]).unwrap();
    assert!(config.set(["volume.voxel_m=0.05", "no.such=1"]).is_err());
    let settings = config.settings;
    assert_eq!((settings.sensor.min_depth_m, settings.volume.voxel_m), (5.0, 0.02));
    assert_eq!(settings.device.name, "1");
    assert_eq!(settings.source.intrinsics, [500.0, 501.0, 320.5, 240.0]);
}

#[test]
fn a_file_overrides_only_its_keys_and_is_named_in_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, "\u{feff}[volume]\r\n\tvoxel_m = 0.02\r\n").unwrap();
    let settings = Config::load(&path).unwrap().settings;
    assert_eq!((settings.volume.voxel_m, settings.sensor.max_depth_m), (0.02, 4.0));
    std::fs::write(&path, "[volume]\nvoxel = 0.02\n").unwrap();
    let message = Config::load(&path).unwrap_err().to_string();
    assert!(message.contains("mine.toml") && message.contains("volume.voxel"), "{message}");
}

#[test]
fn any_number_is_either_stored_in_range_or_refused_by_name() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let (name, least, most) = *random.choice(check::RANGES).unwrap();
        let given = (random.f64() - 0.2) * 10f64.powi(random.i32(-6..12));
        let given = if random.bool() { given.round() } else { given };
        match Config::default().set([format!("{name}={given}")]) {
            Ok(()) => assert!((least..=most).contains(&given), "{name}={given}"),
            Err(error) => assert!(error.to_string().contains(name), "{error}"),
        }
    }
}

#[test]
fn every_key_is_listed_with_its_comment() {
    let (keys, config) = (Key::all(), Config::default());
    assert_eq!(keys.len(), config.table.values().map(|keys| keys.as_table().unwrap().len()).sum::<usize>());
    let about = |name: &str| &keys.iter().find(|key| key.name == name).unwrap().about;
    assert!(
        about("volume.voxel_m").starts_with("Edge of a voxel")
            && about("device.name").starts_with("The OpenCL")
    );
    assert_eq!(about("sensor.min_depth_m"), about("sensor.max_depth_m"));
}

#[test]
fn saving_changes_only_the_named_keys_and_keeps_the_comments() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut config) = (folder.path().join("mine.toml"), Config::default());
    let before =
        "# Mine\r\nsensor.max_depth_m = 3\r\n\r\n[volume]\r\n# coarse\r\nvoxel_m = 0.02 # for speed\r\n";
    std::fs::write(&path, before).unwrap();
    config.set(["volume.voxel_m=0.005", "kiosk.title=Say \"cheese\" \\ #1", "source.stride=4"]).unwrap();
    config.save_keys(&path, ["volume.voxel_m", "kiosk.title"].into_iter()).unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().starts_with(&before.replace("0.02", "0.005")));
    let Settings { kiosk, source, sensor, .. } = Config::load(&path).unwrap().settings;
    assert_eq!((kiosk.title.as_str(), source.stride, sensor.max_depth_m), ("Say \"cheese\" \\ #1", 1, 3.0));
}
