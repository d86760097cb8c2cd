use super::*;

#[test]
fn feet_and_inches_are_written_as_on_a_tape() {
    let cases = [
        (0.0, "0 in"),
        (0.5, "1/2 in"),
        (3.0625, "3 1/16 in"),
        (11.99, "1 ft 0 in"),
        (12.75, "1 ft 0 3/4 in"),
        (173.25, "14 ft 5 1/4 in"),
    ];
    for (inches, text) in cases {
        assert_eq!(Units::Imperial.length(inches * INCH_M), text);
    }
    assert_eq!(Units::Metric.length(4.4), "4.400 m");
}

#[test]
fn any_length_reads_back_within_half_a_part() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let length_m = 20.0 * random.f64().powi(3);
        let text = Units::Imperial.length(length_m);
        let mut inches = 0.0;
        for word in text.split(' ') {
            match (word, word.split_once('/')) {
                ("ft", _) => inches *= 12.0,
                ("in", _) => {}
                (_, Some((over, under))) => {
                    inches += over.parse::<f64>().unwrap() / under.parse::<f64>().unwrap()
                }
                (whole, None) => inches += whole.parse::<f64>().unwrap(),
            }
        }
        assert!((inches - length_m / INCH_M).abs() <= 1.0 / 32.0, "{length_m} m is {text}");
    }
}

#[test]
fn small_areas_and_volumes_get_small_units() {
    assert_eq!([0.01, 10.0].map(|area_m2| Units::Metric.area(area_m2)), ["100.0 cm²", "10.00 m²"]);
    assert_eq!([0.01, 10.0].map(|area_m2| Units::Imperial.area(area_m2)), ["15.5 sq in", "107.6 sq ft"]);
    assert_eq!([0.002, 1.0].map(|volume_m3| Units::Metric.volume(volume_m3)), ["2.00 litres", "1.000 m³"]);
    assert_eq!(
        [0.002, 1.0].map(|volume_m3| Units::Imperial.volume(volume_m3)),
        ["122.0 cu in", "35.31 cu ft"]
    );
}

#[test]
fn a_length_is_read_however_it_is_typed() {
    let reads = |units: Units, text: &str, true_m: f64| {
        let length_m = units.read_length(text);
        assert!(length_m.is_some_and(|length_m| (length_m - true_m).abs() < 1e-9), "{text}: {length_m:?}");
    };
    for text in ["4.21", " 4,21 ", "4.21 M", "421cm", "4210 mm", "4 m 21", "4m 21cm", "4,21 metres"] {
        reads(Units::Metric, text, 4.21);
    }
    for text in ["13' 9 1/2\"", "13'-9.5''", "13 ft 9½", "165.5 in", "13’ 9 1/2”", "13 Feet 9-1/2 inches"]
    {
        reads(Units::Imperial, text, 165.5 * INCH_M);
    }
    reads(Units::Imperial, "13.5", 162.0 * INCH_M);
    for text in ["", "m", "-4", "4 21", "4.2.1", "1/0", "4 yards", "0"] {
        assert_eq!(Units::Metric.read_length(text), None, "{text}");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let eighths_m = f64::from(random.u32(1..9000)) / 8.0 * INCH_M;
        reads(Units::Metric, &Units::Imperial.plan_length(eighths_m), eighths_m);
    }
}
