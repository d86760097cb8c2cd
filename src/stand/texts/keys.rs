//! The keys of `assets/texts/en.toml`, which shows what each is for.

use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub struct Texts {
    pub screen: ScreenTexts,
    pub page: PageTexts,
    pub time: TimeTexts,
    pub technical: TechnicalTexts,
    pub operator: OperatorTexts,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScreenTexts {
    pub not_ready: String,
    pub invite_scan: String,
    pub invite_portrait: String,
    pub invite_sitting: String,
    pub sit_in_outline: String,
    pub closer: String,
    pub further: String,
    pub hold_still: String,
    pub get_ready: String,
    pub pick_up: String,
    pub turn: String,
    pub move_slowly: String,
    pub slow_down: String,
    pub too_close: String,
    pub no_depth: String,
    pub lost: String,
    pub more_shape: String,
    pub way_back: String,
    pub now: String,
    pub start_over: String,
    pub finishing: String,
    pub your_portrait: String,
    pub your_scan: String,
    pub making_link: String,
    pub take_it_home: String,
    pub join_network: String,
    pub no_link: String,
    pub nothing_kept: String,
    pub kept_for: String,
    pub copy_kept: String,
    pub no_images: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PageTexts {
    pub language_tag: String,
    pub heading: String,
    pub hint: String,
    pub model: String,
    pub print: String,
    pub picture: String,
    pub film: String,
    pub kept_for: String,
    pub copy_kept: String,
    pub delete: String,
    pub confirm_delete: String,
    pub deleted: String,
    pub not_deleted: String,
    pub not_found: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimeTexts {
    pub seconds: String,
    pub minutes: String,
    pub hours: String,
    pub days: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TechnicalTexts {
    pub depth: String,
    pub about_depth: String,
    pub colour: String,
    pub about_colour: String,
    pub matches: String,
    pub about_matches: String,
    pub weight: String,
    pub about_weight: String,
    pub model: String,
    pub about_model: String,
    pub timings: String,
    pub about_timings: String,
    pub milliseconds: String,
    pub prepare: String,
    pub track: String,
    pub integrate: String,
    pub map: String,
    pub raycast: String,
    pub evidence: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperatorTexts {
    pub enter_pin: String,
    pub wrong_pin: String,
    pub wait_for_pin: String,
    pub back: String,
    pub quit: String,
    pub set_up: String,
    pub about_box: String,
    pub distance: String,
    pub health: String,
    pub open_for: String,
    pub finished: String,
    pub started_over: String,
    pub links: String,
    pub not_saved: String,
    pub restarts: String,
    pub camera: String,
    pub ready: String,
    pub missing: String,
    pub device: String,
    pub frame_time: String,
    pub sharing: String,
    pub off: String,
    pub free_space: String,
    pub last_trouble: String,
    pub none: String,
    pub models: String,
    pub link_age: String,
    pub delete: String,
    pub delete_all: String,
    pub confirm_delete: String,
}
