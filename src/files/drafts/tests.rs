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

fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn a_set_takes_its_place_only_when_all_of_it_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for name in ["first", "second", "third"] {
        std::fs::write(folder.join(name), "old").unwrap();
    }
    let drafted = || {
        let mut drafts = Drafts::default();
        drafts.add(&folder.join("first"), |out| out.write_all(b"new")).unwrap();
        drafts.remove(folder.join("third"));
        drafts
    };
    assert!(drafted().add(&folder.join("second"), |_| Err(io::ErrorKind::StorageFull.into())).is_err());
    assert_eq!(["first", "second", "third"].map(|name| read(folder, name)), ["old"; 3]);

    let mut drafts = drafted();
    drafts.add(&folder.join("second"), |out| out.write_all(b"new")).unwrap();
    drafts.commit().unwrap();
    assert_eq!(["first", "second"].map(|name| read(folder, name)), ["new"; 2]);
    assert_eq!(folder.read_dir().unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn links_are_written_through_even_to_nothing_and_a_circle_or_a_socket_is_refused() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::create_dir(folder.join("sub")).unwrap();
    symlink("sub/second", folder.join("first")).unwrap();
    symlink("../real", folder.join("sub/second")).unwrap();
    write_atomically(&folder.join("first"), |out| out.write_all(b"new")).unwrap();
    assert_eq!(read(folder, "real"), "new");
    assert!(folder.join("first").is_symlink(), "the link was replaced");

    symlink("circle", folder.join("circle")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(folder.join("socket")).unwrap();
    for (name, cause) in [("circle", "in a circle"), ("socket", "a device or a pipe"), ("sub", "a folder")] {
        let message = write_atomically(&folder.join(name), |_| Ok(())).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
