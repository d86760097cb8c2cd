use super::*;

#[test]
fn a_call_is_overdue_only_while_it_lasts_and_no_compiler_holds_it_up() {
    let calls = Calls::default();
    let after = |seconds: u64| calls.overdue(Instant::now() + Duration::from_secs(seconds));
    let wait = calls.begin(Call::Device);
    assert_eq!(after(0), None);
    assert_eq!(after(8), Some(Call::Device));

    let compiling = calls.begin(Call::Compiler);
    assert_eq!(after(8), None);
    assert!(after(121).is_some());
    let camera = calls.begin(Call::Camera);
    assert_eq!(after(8), Some(Call::Camera));

    drop((wait, compiling, camera));
    assert_eq!(after(1000), None);
}
