//! The pages that a phone is sent. Their sources are in `web/`, and every word in them is the operator's to replace.

use html_escape::encode_quoted_attribute as escaped;

use crate::config::KioskSettings;
use crate::export::fill_template;
use crate::stand::links::{Download, Link, now_s};
use crate::stand::texts::Texts;

const FRAME: &str = include_str!("../../../web/share-frame.html");
const MODEL: &str = include_str!("../../../web/share.html");

pub struct Pages {
    texts: Texts,
    title: String,
    keeps_copies: bool,
}

impl Pages {
    pub fn new(texts: Texts, settings: &KioskSettings) -> Self {
        Self { texts, title: settings.title.clone(), keeps_copies: !settings.keep_folder.is_empty() }
    }

    /// Its addresses are relative, so it also works under a proxy's path.
    pub fn of_link(&self, link: &Link) -> String {
        let words = &self.texts.page;
        let mut downloads = String::new();
        for (download, label) in
            Download::ALL.into_iter().zip([&words.model, &words.print, &words.picture, &words.film])
        {
            if link.path_of(download).exists() {
                downloads += &format!(
                    r#"<a href="{}/{}" download>{}</a>"#,
                    link.token,
                    download.name(),
                    escaped(label)
                );
            }
        }
        let kept = self.texts.with_time(&words.kept_for, link.record.expires_s - now_s());
        let fillings = [
            ("token", link.token.as_str()),
            ("downloads", &downloads),
            ("heading", &escaped(&words.heading)),
            ("hint", &escaped(&words.hint)),
            ("kept", &escaped(&kept)),
            ("copy", &escaped(if self.keeps_copies { words.copy_kept.as_str() } else { "" })),
            ("delete", &escaped(&words.delete)),
            ("confirm", &escaped(&words.confirm_delete)),
        ];
        self.framed(&fill_template(MODEL, &fillings))
    }

    pub fn not_found(&self) -> String {
        self.saying(&self.texts.page.not_found)
    }

    pub fn deleted(&self) -> String {
        self.saying(&self.texts.page.deleted)
    }

    pub fn not_deleted(&self) -> String {
        self.saying(&self.texts.page.not_deleted)
    }

    fn saying(&self, text: &str) -> String {
        self.framed(&format!(r#"<p id="notice">{}</p>"#, escaped(text)))
    }

    fn framed(&self, body: &str) -> String {
        let language = escaped(&self.texts.page.language_tag);
        fill_template(FRAME, &[("language", &language), ("title", &escaped(&self.title)), ("body", body)])
    }
}
