//! Refreshing what the viewer shows, no more often than the scan can afford.

use std::sync::Arc;
use std::time::{Duration, Instant};

use nalgebra::Vector3;

use super::Session;
use crate::evidence::{Cell, Overlay};
use crate::pipeline::{Pointer, ScanState, Severity, Shown};
use crate::surface::Finishing;
use crate::volume::{Guidance, LiveSurface, Part};
use crate::{Frame, Result};

/// Blocks extracted at a time, which a GPU and its host do within a frame.
const BLOCKS_A_TURN: usize = 4096;

struct Refresh {
    stale: bool,
    not_before: Instant,
    /// It rests this many times as long as it took, and at least `min_rest`.
    rest_ratio: u32,
    min_rest: Duration,
}

impl Refresh {
    fn new(rest_ratio: u32, min_rest_ms: u64) -> Self {
        Self {
            stale: false,
            not_before: Instant::now(),
            rest_ratio,
            min_rest: Duration::from_millis(min_rest_ms),
        }
    }

    fn is_due(&self, busy: bool) -> bool {
        self.stale && (!busy || Instant::now() >= self.not_before)
    }

    fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        (self.stale, self.not_before) =
            (false, Instant::now() + self.min_rest.max(started.elapsed() * self.rest_ratio));
        result
    }
}

pub struct Showing {
    pub shown: Shown,
    /// The last frame that was scanned.
    pub input: Option<Frame>,
    live: LiveSurface,
    /// The finished model, while that is shown in place of the live one.
    preview: Option<Vec<Arc<Part>>>,
    raycast: Refresh,
    surface: Refresh,
    features: Refresh,
    pointed: Refresh,
}

impl Showing {
    pub fn new(shown: Shown) -> Self {
        let [raycast, surface, features, pointed] =
            [(2, 10), (6, 100), (3, 30), (5, 50)].map(|(ratio, rest_ms)| Refresh::new(ratio, rest_ms));
        Self {
            shown,
            input: None,
            live: LiveSurface::default(),
            preview: None,
            raycast,
            surface,
            features,
            pointed,
        }
    }

    pub fn model_changed(&mut self) {
        self.pointed.stale |= self.shown.pointer.is_some();
        (self.raycast.stale, self.surface.stale, self.features.stale, self.preview) =
            (true, true, true, None);
    }

    pub fn paused(&mut self) {
        self.raycast.stale = true;
    }

    /// Part of the surface that is shown is out of date.
    pub fn is_behind(&self) -> bool {
        self.shown.surface && self.surface.stale
    }
}

impl Session<'_> {
    pub(super) fn show(&mut self, shown: Shown) {
        let Showing { shown: before, features, raycast, surface, pointed, .. } = &mut self.showing;
        features.stale |= shown.features != before.features;
        pointed.stale |= shown.pointer != before.pointer;
        if shown.overlay != before.overlay {
            (raycast.stale, surface.stale) = (true, true);
        }
        *before = shown;
        self.mailbox.update(|snapshot| _ = snapshot.scan.features.take_if(|_| shown.features.is_none()));
    }

    fn pointed_cell(&mut self) -> Result<Option<Cell>> {
        let Showing { shown, live, preview, .. } = &self.showing;
        let point = match shown.pointer.filter(|_| preview.is_none()) {
            Some(Pointer::Along(ray)) => self
                .scanner
                .pick(live.parts.values().filter(|part| part.is_near(ray)).map(|part| &part.surface), ray)?,
            Some(Pointer::At(point)) => Some(point),
            None => None,
        };
        Ok(self.scanner.volume.cells_at(point.into_iter())?.0.pop().filter(|cell| cell.rays > 0))
    }

    pub(super) fn describe(&self, scan: &mut ScanState) {
        let scanner = &self.scanner;
        (scan.fit, scan.is_correcting, scan.is_unsaved) =
            (scanner.fit, scanner.refusion.is_some(), self.is_unsaved);
        (scan.device_bytes, scan.stored) = (scanner.volume.device_bytes(), scanner.store.usage());
        (scan.frames, scan.voxel_m) = (scanner.frames, Some(scanner.config.settings.volume.voxel_m));
        scan.world_from_camera = scanner.track.as_ref().map(|track| track.motion.pose);
        (scan.outline, scan.object) =
            (Arc::new(scanner.mapping.outline()), scanner.mapping.record.atlas.object);
    }

    /// While frames are coming, only for a viewer that is looking, and on a CPU device at the smaller size.
    pub(super) fn refresh(&mut self) -> Result<()> {
        let busy = self.is_busy();
        if self.showing.pointed.is_due(busy) {
            let cell = self.pointed_cell()?;
            self.showing.pointed.run(|| self.mailbox.update(|snapshot| snapshot.scan.pointed = cell));
        }
        let Showing { shown, input, live, preview, raycast, surface, features, .. } = &mut self.showing;
        let (wants_raycast, wants_surface) =
            (shown.raycast && raycast.is_due(busy), shown.surface && surface.is_due(busy));
        let wanted_features = shown.features.zip(input.as_ref()).filter(|_| features.is_due(busy));
        if !(wants_raycast || wants_surface || wanted_features.is_some())
            || (busy && !self.mailbox.was_taken())
        {
            return Ok(());
        }
        if wants_surface {
            surface.stale =
                surface.run(|| live.update(&mut self.scanner.volume, shown.overlay, BLOCKS_A_TURN))?;
            let wanting: Vec<_> = live
                .parts
                .values()
                .filter(|_| shown.overlay == Overlay::Need)
                .map(|part| part.wanting)
                .collect();
            let camera = self.scanner.track.as_ref().map(|track| track.motion.pose.translation.vector.cast());
            self.mailbox.update(|snapshot| {
                snapshot.scan.guidance = Guidance::new(&wanting, &camera.unwrap_or_default())
            });
            let parts = Arc::new(preview.clone().unwrap_or_else(|| live.parts.values().cloned().collect()));
            self.mailbox.update(|snapshot| {
                (snapshot.scan.parts, snapshot.scan.is_preview) = (parts, preview.is_some())
            });
        }
        if let Some((options, frame)) = wanted_features {
            let view = features.run(|| self.scanner.feature_view(frame, &options))?.map(Arc::new);
            self.mailbox.update(|snapshot| snapshot.scan.features = view);
        }
        if wants_raycast {
            let full_size = !busy || !self.scanner.gpu.device.is_cpu;
            let view = raycast.run(|| self.scanner.view(full_size, shown.overlay))?.map(Arc::new);
            self.mailbox.update(|snapshot| snapshot.scan.raycast = view);
        }
        Ok(())
    }

    /// Pauses, and shows the model as it would be exported.
    pub(super) fn preview(&mut self, finishing: &Finishing) -> Result<()> {
        self.pause();
        self.finish()?;
        self.mailbox.update(|snapshot| snapshot.scan.picks.clear());
        self.showing.model_changed();
        if *finishing != Finishing::default() {
            let finished =
                self.working("Finishing…", |session| session.scanner.finished(finishing, false))?;
            finished.warnings.into_iter().for_each(|warning| self.tell(Severity::Warning, warning));
            self.showing.preview = Some(Part::split(&finished.surface));
        }
        Ok(())
    }

    /// A third pick starts a new measurement.
    pub(super) fn pick(&mut self, ray: [Vector3<f32>; 2]) -> Result<()> {
        let Showing { preview, live, .. } = &self.showing;
        let parts = preview.iter().flatten().chain(live.parts.values().filter(|_| preview.is_none()));
        let found =
            self.scanner.pick(parts.filter(|part| part.is_near(ray)).map(|part| &part.surface), ray)?;
        self.mailbox.update(|snapshot| {
            let picks = &mut snapshot.scan.picks;
            picks.truncate(if found.is_some() && picks.len() == 2 { 0 } else { 2 });
            picks.extend(found);
        });
        Ok(())
    }
}
