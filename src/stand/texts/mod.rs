//! Every word on the kiosk's screen and on a visitor's page: one of the built-in languages, and the operator's changes.

mod keys;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::Path;

use toml::{Table, Value};

use crate::config::KioskSettings;
use crate::{Error, Result, files};
pub use keys::Texts;

const LANGUAGES: [(&str, &str); 3] = [
    ("en", include_str!("../../../assets/texts/en.toml")),
    ("de", include_str!("../../../assets/texts/de.toml")),
    ("es", include_str!("../../../assets/texts/es.toml")),
];
/// A longer text could not be read in the room that it has.
const MAX_CHARS: usize = 500;

/// Puts `value` in place of `{n}`.
pub fn with_number(text: &str, value: impl Display) -> String {
    text.replace("{n}", &value.to_string())
}

impl Texts {
    pub fn of(settings: &KioskSettings) -> Result<Self> {
        Self::with_letters(settings).map(|(texts, _)| texts)
    }

    /// The texts, and all of their characters together, for checking a font.
    pub fn with_letters(settings: &KioskSettings) -> Result<(Self, String)> {
        let mut table = built_in(&settings.language)?;
        if !settings.texts.is_empty() {
            let path = Path::new(&settings.texts);
            let text = files::read_text(path)?;
            if text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Error::input(path, "some of its letters cannot be read. Save it as UTF-8"));
            }
            let own = text.parse().map_err(|error| Error::input(path, format!("{error}")))?;
            replace(&mut table, own).map_err(|problem| Error::input(path, problem))?;
        }
        let on_screen =
            table.iter().filter(|(section, _)| *section != "page").filter_map(|(_, keys)| keys.as_table());
        let letters = on_screen.flat_map(Table::values).filter_map(Value::as_str).collect();
        Ok((table.try_into().map_err(|error| Error::Setting(format!("{error}")))?, letters))
    }

    /// Puts a length of time in place of `{time}`. It is rounded up, in the largest unit that leaves two or more.
    pub fn with_time(&self, text: &str, time_s: f64) -> String {
        let units = [(&self.time.days, 86_400.0), (&self.time.hours, 3600.0), (&self.time.minutes, 60.0)];
        let (words, unit_s) =
            units.into_iter().find(|(_, unit_s)| time_s >= 2.0 * unit_s).unwrap_or((&self.time.seconds, 1.0));
        text.replace("{time}", &with_number(words, (time_s / unit_s).ceil().max(2.0)))
    }
}

/// A language may be written as a locale is, such as `de_DE` or `es-MX`.
fn built_in(language: &str) -> Result<Table> {
    let code = language.trim().split(['-', '_', '.']).next().unwrap_or_default();
    let Some((_, text)) = LANGUAGES.iter().find(|(known, _)| known.eq_ignore_ascii_case(code)) else {
        let known = LANGUAGES.map(|(code, _)| code).join(", ");
        return Err(Error::Setting(format!(
            "`kiosk.language` must be one of {known}, not \"{language}\". For another, name a file in `kiosk.texts`"
        )));
    };
    text.parse().map_err(|error| Error::Setting(format!("{error}")))
}

/// What is in braces in a text.
fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn names_in(table: &Table) -> String {
    table.keys().cloned().collect::<Vec<_>>().join(", ")
}

fn replace(table: &mut Table, own: Table) -> Result<(), String> {
    let sections = names_in(table);
    for (section, own_keys) in own {
        let (Some(Value::Table(keys)), Value::Table(own_keys)) =
            (table.get_mut(&section.to_lowercase()), own_keys)
        else {
            return Err(format!("`{section}` is no section. Every text belongs under one of: {sections}"));
        };
        for (key, own_text) in own_keys {
            let Some(Value::String(text)) = keys.get_mut(&key.to_lowercase()) else {
                return Err(format!("there is no text `{key}`. [{section}] has: {}", names_in(keys)));
            };
            let Some(own_text) = own_text.as_str().filter(|own| own.chars().count() <= MAX_CHARS) else {
                return Err(format!("`{key}` must be text in quotes, of at most {MAX_CHARS} characters"));
            };
            if let Some(unknown) =
                placeholders(own_text).find(|own| placeholders(text).all(|known| known != *own))
            {
                return Err(format!(
                    "nothing is filled in for {{{unknown}}} in `{key}`, which is usually \"{text}\""
                ));
            }
            *text = own_text.into();
        }
    }
    Ok(())
}
