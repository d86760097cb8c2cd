use super::*;
use crate::testing::config;

fn with_file(bytes: &[u8]) -> Result<Texts> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, bytes).unwrap();
    Texts::of(
        &config(&["kiosk.language=DE_at.UTF-8", &format!("kiosk.texts={}", path.display())]).settings.kiosk,
    )
}

#[test]
fn every_language_has_every_text_with_the_same_blanks() {
    let english = built_in("en").unwrap();
    for (code, _) in LANGUAGES {
        assert_eq!(
            Texts::of(&config(&[&format!("kiosk.language={code}")]).settings.kiosk)
                .unwrap()
                .page
                .language_tag,
            code
        );
        let other = built_in(code).unwrap();
        for (section, keys) in &english {
            for (key, text) in keys.as_table().unwrap() {
                let [own, usual] = [&other[section][key], text]
                    .map(|text| placeholders(text.as_str().unwrap()).collect::<Vec<_>>());
                assert_eq!(own, usual, "{code}: {section}.{key}");
            }
        }
    }
}

#[test]
fn a_file_replaces_its_own_texts_however_it_was_saved() {
    let text = "# Für unseren Stand\r\n\r\n[Screen]\r\nCloser = 'Näher <b>ran</b>'\r\n";
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &wide] {
        let texts = with_file(bytes).unwrap();
        assert_eq!(texts.screen.closer, "Näher <b>ran</b>");
        assert_eq!(texts.screen.now, "Jetzt");
    }
}

#[test]
fn a_mistake_in_a_file_is_named() {
    let long = format!("[screen]\nnow = '{}'", "x".repeat(501));
    for (bytes, cause) in [
        (&b"closer = 'x'"[..], "`closer` is no section"),
        (b"[screen]\nnearer = 'x'", "there is no text `nearer`. [screen] has: "),
        (b"[screen]\ncloser = 3", "must be text in quotes"),
        (b"[screen]\nkept_for = 'For {tiem}'", "{tiem}"),
        (b"[screen]\ncloser = Come on", "line 2"),
        (b"[screen]\ncloser = 'N\xe4her'", "as UTF-8"),
        (long.as_bytes(), "at most 500"),
    ] {
        let message = with_file(bytes).err().unwrap().to_string();
        assert!(message.contains("mine.toml"), "{message}");
        assert!(message.contains(cause), "{message}");
    }
    assert!(built_in("fr").unwrap_err().to_string().contains("en, de, es"));
}

#[test]
fn a_time_is_never_told_as_shorter_than_it_is() {
    let texts = Texts::of(&config(&[]).settings.kiosk).unwrap();
    for (time_s, told) in
        [(30.0, "30 seconds"), (3600.0, "60 minutes"), (86_399.0, "24 hours"), (180_000.0, "3 days")]
    {
        assert_eq!(texts.with_time("For {time}.", time_s), format!("For {told}."));
    }
}
