//! The layout for technical events: each stage of the method in a tile, with a line of explanation and its time.

use egui::{Align, Color32, Rect, Ui, pos2, vec2};

use super::paint::{self, QUIET, cut_bottom, cut_top, is_upright, words};
use crate::Config;
use crate::model::evidence::Overlay;
use crate::render::{Ground, Look, Scale, Shading};
use crate::scanner::timing::STAGES;
use crate::session::{ScanState, Shown, Sight};
use crate::stand::texts::{Texts, with_number};
use crate::viewer::theme;
use crate::viewer::view::{Facing, FrameImages, Graphics, MatchesView, RaycastView};

/// Each tile's column, row and width in columns: depth, colour, matches, weight, the model and the timings.
const WIDE_TILES: [[f32; 3]; 6] =
    [[0., 0., 1.], [1., 0., 1.], [2., 0., 2.], [0., 1., 1.], [1., 1., 2.], [3., 1., 1.]];
const UPRIGHT_TILES: [[f32; 3]; 6] =
    [[0., 0., 1.], [1., 0., 1.], [0., 1., 2.], [0., 2., 1.], [0., 3., 2.], [1., 2., 1.]];
/// The timings change this often, so that they can be read.
const TIMINGS_S: f64 = 0.5;

#[derive(Default)]
pub struct Technical {
    images: FrameImages,
    matches: MatchesView,
    raycast: RaycastView,
    stages_ms: [f32; STAGES.len()],
    rate_hz: f32,
    timed_s: f64,
}

/// What the scanner must keep up to date for this layout.
pub fn shown(config: &Config) -> Shown {
    let features = &config.settings.features;
    Shown {
        surface: true,
        raycast: Some(Sight::Sensor),
        overlay: Overlay::Weight,
        features: if features.enabled { Some(features.into()) } else { None },
        stages: true,
        ..Shown::default()
    }
}

impl Technical {
    /// Returns the place for the model.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        graphics: &Graphics,
        scan: &ScanState,
        config: &Config,
        texts: &Texts,
    ) -> Rect {
        self.take_timings(scan, ui.input(|input| input.time));
        let words = &texts.technical;
        let rate = with_number(&words.about_timings, format_args!("{:.0}", self.rate_hz));
        let titles = [
            [&words.depth, &words.about_depth],
            [&words.colour, &words.about_colour],
            [&words.matches, &words.about_matches],
            [&words.weight, &words.about_weight],
            [&words.model, &words.about_model],
            [&words.timings, &rate],
        ];
        let (tiles, counts) =
            if is_upright(rect) { (UPRIGHT_TILES, vec2(2.0, 4.0)) } else { (WIDE_TILES, vec2(4.0, 2.0)) };
        let cell = rect.size() / counts;
        let [depth, colour, matches, weight, model, timings] = std::array::from_fn(|index| {
            let [column, row, columns] = tiles[index];
            titled(
                ui,
                Rect::from_min_size(rect.min + vec2(column, row) * cell, vec2(columns, 1.0) * cell),
                titles[index],
            )
        });

        if let Some(frame) = &scan.input {
            self.images.paint_depth(ui, frame, depth, Facing::AsSeen);
            self.images.paint_one(ui, frame, colour, Facing::AsSeen);
        }
        if let Some(view) = &scan.features {
            self.matches.shows_keypoints = false;
            self.matches.shows_outliers = false;
            self.matches.line_width = 0.2 * paint::unit(ui);
            self.matches.paint(ui, matches, view);
        }
        if let Some(view) = &scan.raycast {
            let scale = Scale {
                range: [theme::LEAST_WEIGHT, config.settings.volume.max_weight],
                is_logarithmic: true,
            };
            let look = Look {
                overlay_opacity: 0.8,
                scale,
                ..Look::plain(Shading::Shaded, false, scan.voxel_m.unwrap_or(0.01))
            };
            let size = vec2(view.camera.width as f32, view.camera.height as f32);
            let fitted = Rect::from_center_size(weight.center(), size * (weight.size() / size).min_elem());
            self.raycast.paint(ui, fitted, graphics, view, Ground::default(), look);
        }
        self.timings(ui, timings, texts);
        model
    }

    fn take_timings(&mut self, scan: &ScanState, now_s: f64) {
        if let Some(stages_ms) = scan.moment.and_then(|moment| moment.stages_ms)
            && now_s - self.timed_s >= TIMINGS_S
        {
            self.stages_ms = stages_ms;
            self.rate_hz = scan.frames_per_second;
            self.timed_s = now_s;
        }
    }

    fn timings(&self, ui: &mut Ui, mut rect: Rect, texts: &Texts) {
        let names = &texts.technical;
        let stages =
            [&names.prepare, &names.track, &names.integrate, &names.map, &names.raycast, &names.evidence];
        let longest_ms = self.stages_ms.into_iter().fold(1e-3, f32::max);
        let height = rect.height() / STAGES.len() as f32;
        for (name, time_ms) in stages.into_iter().zip(self.stages_ms) {
            let row = cut_top(&mut rect, height);
            let end = pos2(row.left() + row.width() * time_ms / longest_ms, row.bottom() - 0.08 * height);
            ui.painter().rect_filled(Rect::from_min_max(row.min, end), 0.0, theme::ACCENT);
            let inside = row.shrink2(vec2(0.2 * height, 0.0));
            let decimals = if longest_ms < 5.0 { 2 } else { 1 };
            words(ui, inside, name, 3.2, Color32::WHITE, Align::Min);
            words(
                ui,
                inside,
                &with_number(&names.milliseconds, format_args!("{time_ms:.decimals$}")),
                3.2,
                Color32::WHITE,
                Align::Max,
            );
        }
    }
}

/// Shows a tile's title and its line. Returns the room between them.
fn titled(ui: &mut Ui, tile: Rect, [title, about]: [&String; 2]) -> Rect {
    let unit = paint::unit(ui);
    let mut rest = tile.shrink2(vec2(unit, 0.3 * unit));
    words(ui, cut_top(&mut rest, 5.0 * unit), title, 4.0, Color32::WHITE, Align::Center);
    words(ui, cut_bottom(&mut rest, 4.2 * unit), about, 3.2, QUIET, Align::Center);
    rest
}
