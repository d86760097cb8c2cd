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
    assert!(message.contains("mesh.ply") && message.contains("Free some space"), "{message}");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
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
