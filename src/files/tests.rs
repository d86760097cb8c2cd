use super::*;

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
