//! Refreshing what the viewer shows, no more often than the scan can afford.

use std::sync::Arc;
use std::time::{Duration, Instant};

use nalgebra::Vector3;

use super::Session;
use crate::finish::Finishing;
use crate::model::evidence::{Cell, Overlay};
use crate::model::volume::{Guidance, LiveSurface, Part};
use crate::session::{ScanState, Severity, Shown, Sight};
use crate::{Frame, Result};

/// Blocks extracted at a time, which a GPU and its host do within a frame.
const BLOCKS_A_TURN: usize = 4096;

/// The most pixels of a raycast on a CPU and on a GPU: while it keeps changing, and once it has been still a while.
const ROUGH_PIXELS: [usize; 2] = [110_000, 1_000_000];
const FINE_PIXELS: [usize; 2] = [1_100_000, 2_300_000];
const STILL: Duration = Duration::from_millis(200);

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
    /// The frame on screen.
    input: Option<Frame>,
    pub input_is_stale: bool,
    /// When a rough raycast gives way to a fine one.
    refine_at: Option<Instant>,
    live: LiveSurface,
    /// The finished model, while that is shown in place of the live one.
    preview: Option<Vec<Arc<Part>>>,
    raycast: Refresh,
    surface: Refresh,
    features: Refresh,
    pointed: Refresh,
    errors: Refresh,
}

impl Showing {
    pub fn new(shown: Shown) -> Self {
        let [raycast, surface, features, pointed, errors] = [(2, 10), (6, 100), (3, 30), (5, 50), (20, 300)]
            .map(|(ratio, rest_ms)| Refresh::new(ratio, rest_ms));
        Self {
            shown,
            input: None,
            input_is_stale: false,
            refine_at: None,
            errors,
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
        (self.raycast.stale, self.surface.stale, self.errors.stale, self.preview) = (true, true, true, None);
    }

    pub fn show_input(&mut self, frame: &Frame) {
        (self.input, self.input_is_stale, self.features.stale) = (Some(frame.clone()), false, true);
        self.raycast.stale |= self.shown.raycast == Some(Sight::Sensor);
    }

    /// After a failure, nothing is tried again until it changes.
    pub fn give_up(&mut self) {
        (self.raycast.stale, self.surface.stale, self.features.stale, self.pointed.stale) =
            Default::default();
        self.refine_at = None;
    }

    /// When there is next something to do.
    pub fn due(&self) -> Option<Instant> {
        self.is_behind().then(Instant::now).or(self.refine_at)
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
    pub(super) fn shown(&self) -> Shown {
        self.showing.shown
    }

    pub(super) fn show(&mut self, shown: Shown) {
        let Showing { shown: before, features, raycast, surface, pointed, .. } = &mut self.showing;
        features.stale |= shown.features != before.features;
        pointed.stale |= shown.pointer != before.pointer;
        raycast.stale |= shown.raycast != before.raycast;
        if shown.overlay != before.overlay {
            (raycast.stale, surface.stale) = (true, true);
        }
        *before = shown;
        self.mailbox.update(|snapshot| _ = snapshot.scan.features.take_if(|_| shown.features.is_none()));
    }

    fn pointed_cell(&mut self) -> Result<Option<Cell>> {
        let Showing { shown, live, preview, .. } = &self.showing;
        let point = match shown.pointer.filter(|_| preview.is_none()) {
            Some(ray) => self
                .scanner
                .pick(live.parts.values().filter(|part| part.is_near(ray)).map(|part| &part.surface), ray)?,

            None => None,
        };
        Ok(self.scanner.volume.cells_at(point.into_iter())?.0.pop().filter(|cell| cell.rays > 0))
    }

    pub(super) fn describe(&self, scan: &mut ScanState) {
        let scanner = &self.scanner;
        (scan.is_correcting, scan.is_unsaved) = (scanner.refusion.is_some(), self.is_unsaved);
        (scan.moment, scan.is_review, scan.history) =
            (self.moment(), self.reviewed.is_some(), self.history.clone());
        scan.turn_rate =
            scanner.track.as_ref().map_or(0.0, |track| track.motion.over(0.01).rotation.angle() / 0.01);
        (scan.device_bytes, scan.stored) = (scanner.volume.device_bytes(), scanner.store.usage());
        (scan.frames, scan.voxel_m) = (scanner.frames, Some(scanner.config.settings.volume.voxel_m));
        (scan.world_from_camera, scan.effort) = (self.shown_pose(), scanner.effort);
        (scan.outline, scan.object) =
            (Arc::new(scanner.mapping.outline()), scanner.mapping.record.atlas.object);
    }

    /// While frames are coming, only for a viewer that is looking.
    pub(super) fn refresh(&mut self) -> Result<()> {
        self.advance_review()?;
        let (busy, shown) = (self.is_busy(), self.shown());
        if self.showing.pointed.is_due(busy) {
            let cell = self.pointed_cell()?;
            self.showing.pointed.run(|| self.mailbox.update(|snapshot| snapshot.scan.pointed = cell));
        }
        if shown.errors && self.showing.errors.is_due(busy) {
            let errors = Arc::new(self.errors());
            self.showing.errors.run(|| self.mailbox.update(|snapshot| snapshot.scan.errors = errors));
        }
        let Showing { raycast, surface, features, refine_at, .. } = &mut self.showing;
        let refines =
            refine_at.take_if(|at| busy || *at <= Instant::now()).is_some() && !busy && !raycast.stale;
        let wanted = [
            shown.surface && surface.is_due(busy),
            shown.features.is_some() && features.is_due(busy),
            shown.raycast.is_some() && (refines || raycast.is_due(busy)),
        ];
        if !wanted.contains(&true) || (busy && !self.mailbox.was_taken()) {
            return Ok(());
        }
        wanted[0].then(|| self.refresh_surface()).transpose()?;
        wanted[1].then(|| self.refresh_features()).transpose()?;
        wanted[2].then(|| self.refresh_raycast(refines)).transpose().map(drop)
    }

    fn refresh_surface(&mut self) -> Result<()> {
        let camera = self.shown_pose().unwrap_or_default().translation.vector.cast();
        let Showing { shown, live, preview, surface, .. } = &mut self.showing;
        surface.stale =
            surface.run(|| live.update(&mut self.scanner.volume, shown.overlay, BLOCKS_A_TURN))?;
        let wanting = live.parts.values().filter(|_| shown.overlay == Overlay::Need).map(|part| part.wanting);
        let guidance = Guidance::new(&wanting.collect::<Vec<_>>(), &camera);
        let parts = Arc::new(preview.clone().unwrap_or_else(|| live.parts.values().cloned().collect()));
        self.mailbox.update(|snapshot| {
            (snapshot.scan.parts, snapshot.scan.is_preview, snapshot.scan.guidance) =
                (parts, preview.is_some(), guidance)
        });
        Ok(())
    }

    fn refresh_features(&mut self) -> Result<()> {
        let (pose, Showing { shown, input, features, .. }) = (self.shown_pose(), &mut self.showing);
        let (Some(options), Some(frame), Some(pose)) = (shown.features, input, pose) else { return Ok(()) };
        let view = features.run(|| self.scanner.feature_view(frame, &pose, &options))?.map(Arc::new);
        self.mailbox.update(|snapshot| snapshot.scan.features = view);
        Ok(())
    }

    fn refresh_raycast(&mut self, is_fine: bool) -> Result<()> {
        let sight = match self.shown().raycast {
            Some(Sight::Free(camera, pose)) => Some((camera, pose)),
            _ => self.showing.input.as_ref().map(|frame| frame.calibration.depth).zip(self.shown_pose()),
        };
        let most =
            if is_fine { FINE_PIXELS } else { ROUGH_PIXELS }[usize::from(!self.scanner.gpu.device.is_cpu)];
        let factor =
            sight.map_or(1, |(camera, _)| (camera.pixels() as f64 / most as f64).sqrt().ceil() as usize);
        let Showing { shown, raycast, refine_at, .. } = &mut self.showing;
        let view = raycast.run(|| {
            sight.map(|(camera, pose)| self.scanner.view(&camera.shrunk(factor), &pose, shown.overlay))
        });
        *refine_at = (!is_fine && factor > 1).then(|| Instant::now() + STILL);
        view.transpose()
            .map(|view| self.mailbox.update(|snapshot| snapshot.scan.raycast = view.map(Arc::new)))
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
