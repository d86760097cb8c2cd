//! Refreshing what the viewer shows, no more often than the scan can afford.

use std::sync::Arc;
use std::time::{Duration, Instant};

use nalgebra::Vector3;

use super::command::{Shown, Sight};
use super::editor::Preview;
use super::open_scan::OpenScan;
use super::snapshot::Mailbox;
use crate::finish::{Textured, hit};
use crate::geometry::{Mask, Plane, Pose, moved_point};
use crate::model::evidence::{Cell, Overlay};
use crate::model::volume::{Guidance, LiveSurface, Part};
use crate::{Frame, Result, Scanner};

/// This many blocks are extracted at a time, which a GPU and its host do within a frame.
const BLOCKS_A_TURN: usize = 4096;
/// A raycast is made again in full detail once nothing has changed for this long.
const STILL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Rough,
    Fine,
}

fn most_raycast_pixels(detail: Detail, is_cpu: bool) -> usize {
    match (detail, is_cpu) {
        (Detail::Rough, true) => 110_000,
        (Detail::Rough, false) => 1_000_000,
        (Detail::Fine, true) => 1_100_000,
        (Detail::Fine, false) => 2_300_000,
    }
}

/// Paces one thing that is shown, so that it takes a bounded share of the time while frames are being scanned.
struct Refresh {
    is_stale: bool,
    not_before: Instant,
    /// It rests this many times as long as it took, and at least `min_rest`.
    rest_ratio: u32,
    min_rest: Duration,
}

impl Refresh {
    fn new(rest_ratio: u32, min_rest: Duration) -> Self {
        Self { is_stale: false, not_before: Instant::now(), rest_ratio, min_rest }
    }

    fn is_due(&self, is_scanning: bool) -> bool {
        self.is_stale && (!is_scanning || Instant::now() >= self.not_before)
    }

    fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.is_stale = false;
        self.not_before = Instant::now() + self.min_rest.max(started.elapsed() * self.rest_ratio);
        result
    }
}

pub struct Showing {
    shown: Shown,
    /// The frame on screen, and the part of it that was moving.
    input: Option<Frame>,
    moving: Option<Arc<Mask>>,
    /// When a rough raycast gives way to a fine one.
    refine_at: Option<Instant>,
    live: LiveSurface,
    /// The finished model, while that is shown in place of the live one.
    preview: Option<(Vec<Arc<Part>>, Preview)>,
    raycast: Refresh,
    surface: Refresh,
    features: Refresh,
    pointed: Refresh,
    errors: Refresh,
}

impl Showing {
    pub fn new(shown: Shown) -> Self {
        let ms = Duration::from_millis;
        Self {
            shown,
            input: None,
            moving: None,
            refine_at: None,
            live: LiveSurface::default(),
            preview: None,
            raycast: Refresh::new(2, ms(10)),
            surface: Refresh::new(6, ms(100)),
            features: Refresh::new(3, ms(30)),
            pointed: Refresh::new(5, ms(50)),
            errors: Refresh::new(20, ms(300)),
        }
    }

    pub fn shown(&self) -> Shown {
        self.shown
    }

    pub fn show(&mut self, shown: Shown, mailbox: &Mailbox) {
        self.features.is_stale |= shown.features != self.shown.features;
        self.pointed.is_stale |= shown.pointer != self.shown.pointer;
        self.raycast.is_stale |= shown.raycast != self.shown.raycast;
        if shown.overlay != self.shown.overlay {
            self.raycast.is_stale = true;
            self.surface.is_stale = true;
        }
        self.shown = shown;
        if shown.features.is_none() {
            mailbox.update(|snapshot| snapshot.scan.features = None);
        }
    }

    pub fn model_changed(&mut self) {
        self.pointed.is_stale |= self.shown.pointer.is_some();
        self.raycast.is_stale = true;
        self.surface.is_stale = true;
        self.errors.is_stale = true;
        self.preview = None;
    }

    pub fn show_input(&mut self, frame: &Frame, moving: Option<Arc<Mask>>) {
        self.input = Some(frame.clone());
        self.moving = moving;
        self.features.is_stale = true;
        self.raycast.is_stale |= self.shown.raycast == Some(Sight::Sensor);
    }

    /// Shows a finished model until the scan's own changes.
    pub fn show_preview(&mut self, parts: Vec<Arc<Part>>, preview: Preview) {
        self.preview = Some((parts, preview));
        self.surface.is_stale = true;
    }

    /// Gives the finished model that is shown its texture.
    pub fn show_textured(&mut self, Textured { surface, texture }: &Textured) {
        if let Some((_, preview)) = self.preview {
            self.show_preview(Part::split(surface, Some(texture)), preview);
        }
    }

    /// After a failure, nothing is tried again until it changes.
    pub fn give_up(&mut self) {
        for refresh in [&mut self.raycast, &mut self.surface, &mut self.features, &mut self.pointed] {
            refresh.is_stale = false;
        }
        self.refine_at = None;
    }

    /// When there is next something to do.
    pub fn due(&self) -> Option<Instant> {
        if self.is_behind() { Some(Instant::now()) } else { self.refine_at }
    }

    /// With no frames coming, there is time for a raycast in full detail.
    pub fn paused(&mut self) {
        self.raycast.is_stale = true;
    }

    /// Whether part of the surface that is shown is out of date.
    pub fn is_behind(&self) -> bool {
        self.shown.surface && self.surface.is_stale
    }

    /// Brings up to date what is due. `pose` is the camera's for the frame on screen.
    pub fn refresh(
        &mut self,
        scan: &mut OpenScan,
        pose: Option<Pose>,
        is_scanning: bool,
        mailbox: &Mailbox,
    ) -> Result<()> {
        if self.pointed.is_due(is_scanning) {
            let cell = self.pointed_cell(&mut scan.scanner)?;
            self.pointed.run(|| mailbox.update(|snapshot| snapshot.scan.pointed = cell));
        }
        if self.shown.errors && self.errors.is_due(is_scanning) {
            let errors = Arc::new(scan.errors());
            self.errors.run(|| mailbox.update(|snapshot| snapshot.scan.errors = errors));
        }

        let has_been_still = self.refine_at.is_some_and(|at| at <= Instant::now());
        if is_scanning || has_been_still {
            self.refine_at = None;
        }
        let refines = has_been_still && !is_scanning && !self.raycast.is_stale;
        let wants_surface = self.shown.surface && self.surface.is_due(is_scanning);
        let wants_features = self.shown.features.is_some() && self.features.is_due(is_scanning);
        let wants_raycast = self.shown.raycast.is_some() && (refines || self.raycast.is_due(is_scanning));
        if !(wants_surface || wants_features || wants_raycast) {
            return Ok(());
        }
        // While frames are coming, the work is done only for a viewer that has looked at the last of it.
        if is_scanning && !mailbox.was_taken() {
            return Ok(());
        }
        if wants_surface {
            self.refresh_surface(&mut scan.scanner, pose, mailbox)?;
        }
        if wants_features {
            self.refresh_features(&mut scan.scanner, pose, mailbox)?;
        }
        if wants_raycast {
            let detail = if refines { Detail::Fine } else { Detail::Rough };
            self.refresh_raycast(&mut scan.scanner, pose, detail, mailbox)?;
        }
        Ok(())
    }

    fn parts(&self) -> Vec<Arc<Part>> {
        match &self.preview {
            Some((parts, _)) => parts.clone(),
            None => self.live.parts.values().cloned().collect(),
        }
    }

    fn refresh_surface(
        &mut self,
        scanner: &mut Scanner,
        pose: Option<Pose>,
        mailbox: &Mailbox,
    ) -> Result<()> {
        let overlay = self.shown.overlay;
        self.surface.is_stale = self.preview.is_none()
            && self.surface.run(|| scanner.update_surface(&mut self.live, overlay, BLOCKS_A_TURN))?;
        let mut guidance = None;
        if overlay == Overlay::Need {
            let wanting: Vec<_> = self.live.parts.values().map(|part| part.wanting).collect();
            guidance = Guidance::new(&wanting, &pose.unwrap_or_default().translation.vector.cast());
        }
        let parts = Arc::new(self.parts());
        mailbox.update(|snapshot| {
            snapshot.scan.parts = parts;
            snapshot.scan.preview = self.preview.as_ref().map(|&(_, preview)| preview);
            snapshot.scan.guidance = guidance;
        });
        Ok(())
    }

    fn refresh_features(
        &mut self,
        scanner: &mut Scanner,
        pose: Option<Pose>,
        mailbox: &Mailbox,
    ) -> Result<()> {
        let (Some(options), Some(frame), Some(pose)) = (self.shown.features, &self.input, pose) else {
            return Ok(());
        };
        let view = self.features.run(|| scanner.feature_view(frame, self.moving.clone(), &pose, &options))?;
        mailbox.update(|snapshot| snapshot.scan.features = view.map(Arc::new));
        Ok(())
    }

    fn refresh_raycast(
        &mut self,
        scanner: &mut Scanner,
        pose: Option<Pose>,
        detail: Detail,
        mailbox: &Mailbox,
    ) -> Result<()> {
        let sight = match self.shown.raycast {
            Some(Sight::Free(camera, pose)) => Some((camera, pose)),
            _ => self.input.as_ref().map(|frame| frame.calibration.depth).zip(pose),
        };
        self.refine_at = None;
        let Some((camera, pose)) = sight else {
            self.raycast.run(|| mailbox.update(|snapshot| snapshot.scan.raycast = None));
            return Ok(());
        };
        let most_pixels = most_raycast_pixels(detail, scanner.gpu().device.is_cpu);
        let shrink = (camera.pixels() as f64 / most_pixels as f64).sqrt().ceil() as usize;
        let view = self.raycast.run(|| scanner.render(&camera.shrunk(shrink), &pose, self.shown.overlay))?;
        if detail == Detail::Rough && shrink > 1 {
            self.refine_at = Some(Instant::now() + STILL);
        }
        mailbox.update(|snapshot| snapshot.scan.raycast = Some(Arc::new(view)));
        Ok(())
    }

    /// Where a ray, an origin and a direction, first meets the surface that is shown. Both are in the scan's world.
    pub fn hit(&self, [origin, direction]: [Vector3<f32>; 2]) -> Option<Plane> {
        let placed_from_scan =
            self.preview.as_ref().map(|(_, preview)| preview.placed_from_scan).unwrap_or_default();
        let ray = [moved_point(&placed_from_scan, &origin), placed_from_scan * direction];
        let parts = self.parts();
        let near = parts.iter().filter(|part| part.is_near(ray)).map(|part| &part.surface);
        Some(hit(near, ray)?.moved(&placed_from_scan.inverse()))
    }

    /// A finished model may have been moved, so it has no cells.
    fn pointed_cell(&self, scanner: &mut Scanner) -> Result<Option<Cell>> {
        if self.preview.is_none()
            && let Some(ray) = self.shown.pointer
            && let Some(surface) = self.hit(ray)
        {
            return scanner.cell_at(surface.at);
        }
        Ok(None)
    }
}
