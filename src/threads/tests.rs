use super::*;

#[test]
fn results_come_in_order_and_a_panic_costs_only_its_own() {
    let square = |index: usize| if index == 4 { panic!("no square of {index}") } else { Ok(index * index) };
    let results: Vec<String> = InOrder::start("squarer", 7, 3, square)
        .unwrap()
        .map(|result| result.map_or_else(|error| error.to_string(), |square| square.to_string()))
        .collect();
    assert_eq!(results, ["0", "1", "4", "9", "the squarer stopped on a bug: no square of 4", "25", "36"]);
}

#[test]
fn work_side_by_side_gives_both_results_or_the_error_of_either() {
    let failure = || Err::<u8, _>(Error::Thread("no".into()));
    assert_eq!(side_by_side(|| Ok(1), || Ok("two")).unwrap(), (1, "two"));
    assert!(side_by_side(failure, || Ok(2)).is_err());
    assert!(side_by_side(|| Ok(1), failure).is_err());
}
