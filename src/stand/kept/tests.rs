use super::*;

#[test]
fn the_oldest_go_first_and_other_files_stay() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("visitor-mine.glb"), [0; 900]).unwrap();
    for _ in 0..5 {
        add(folder.path(), &[0; 100], 250).unwrap();
    }
    assert_eq!(visitors(folder.path()).iter().map(|visitor| visitor.number).collect::<Vec<_>>(), [4, 5]);
    assert!(folder.path().join("visitor-mine.glb").exists());
}
