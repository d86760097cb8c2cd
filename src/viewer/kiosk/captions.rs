//! What the kiosk says to its visitor.

use egui::Color32;

use super::paint::{GOOD, WARNING};
use super::phase::{Phase, Situation};
use crate::config::KioskSettings;
use crate::stand::seat::Hint;
use crate::stand::texts::Texts;
use crate::viewer::view::Tip;

/// A `tip` takes the place of the usual words while a visitor can act on it.
pub fn caption<'a>(texts: &'a Texts, now: &Situation, tip: Option<Tip>) -> (&'a str, Color32) {
    let words = &texts.screen;
    let is_portrait = now.sitter.is_some();
    if let Some(tip) = tip.filter(|_| matches!(now.phase, Phase::Countdown | Phase::Scan)) {
        let text = match tip {
            Tip::CheckBridge | Tip::PlugIn => &words.not_ready,
            Tip::TooClose => &words.too_close,
            Tip::NoDepth => &words.no_depth,
            Tip::Lost => &words.lost,
            Tip::MoreShape if !is_portrait => &words.more_shape,
            Tip::SlowDown | Tip::MoreShape => &words.slow_down,
        };
        return (text, WARNING);
    }
    let text = match now.phase {
        Phase::Attract if !now.visitors.is_ready() => &words.not_ready,
        Phase::Attract if is_portrait && now.settings.auto_start => &words.invite_sitting,
        Phase::Attract if is_portrait => &words.invite_portrait,
        Phase::Attract => &words.invite_scan,
        Phase::Seating => match now.sitter.map(|sitter| sitter.hint).unwrap_or_default() {
            Hint::Empty | Hint::Middle => &words.sit_in_outline,
            Hint::Closer => return (&words.closer, WARNING),
            Hint::Further => return (&words.further, WARNING),
            Hint::Good => return (&words.hold_still, GOOD),
        },
        Phase::Countdown if is_portrait => &words.get_ready,
        Phase::Countdown => &words.pick_up,
        Phase::Scan if is_portrait => &words.turn,
        Phase::Scan => &words.move_slowly,
        Phase::StartOver => &words.start_over,
        Phase::Finishing => &words.finishing,
        Phase::Showcase if is_portrait => &words.your_portrait,
        Phase::Showcase => &words.your_scan,
    };
    (text, Color32::WHITE)
}

/// What is kept, and for how long. It is on screen in every phase, so it is read before sitting down.
pub fn privacy(texts: &Texts, settings: &KioskSettings, is_shared: bool) -> String {
    let words = &texts.screen;
    let mut sentences = Vec::new();
    if is_shared {
        sentences.push(texts.with_time(&words.kept_for, settings.share_s));
    }
    if !settings.keep_folder.is_empty() {
        sentences.push(words.copy_kept.clone());
    }
    sentences.push(if sentences.is_empty() { &words.nothing_kept } else { &words.no_images }.clone());
    sentences.join(" ")
}
