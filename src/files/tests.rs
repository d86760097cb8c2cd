use super::*;

#[test]
fn a_failed_write_leaves_the_old_file_and_no_litter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mesh.ply");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    let error = write_atomically(&path, |out| {
        out.write_all(&[0; 1 << 20])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    let message = error.unwrap_err().to_string();
    assert!(message.contains("mesh.ply"), "{message}");
    assert!(message.contains("Free some space"), "{message}");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_write_removes_only_the_drafts_that_are_old_and_unlocked() {
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str, age_s: u64| {
        let file = File::create(folder.path().join(name)).unwrap();
        file.set_modified(std::time::SystemTime::now() - Duration::from_secs(age_s)).unwrap();
        file
    };
    create(".depthloom-draft-oldold", 600);
    create(".depthloom-draft-newnew", 0);
    create("notes.txt", 600);
    let in_use = create(".depthloom-draft-locked", 600);
    in_use.lock().unwrap();

    write_atomically(&folder.path().join("mesh.ply"), |_| Ok(())).unwrap();
    let mut names: Vec<_> =
        folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, [".depthloom-draft-locked", ".depthloom-draft-newnew", "mesh.ply", "notes.txt"]);
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("list.txt");
    let utf16: Vec<u8> = "\u{feff}é 1\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["\u{feff}é 1\r\nb\r\n".as_bytes(), "é 1\rb\r".as_bytes(), &utf16] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(read_text(&path).unwrap(), "é 1\nb\n");
    }
}
