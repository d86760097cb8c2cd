//! Finish, as the scanner thread sees it: it changes the recipe, and keeps the view in step with that.
//!
//! A request changes the recipe at once. The model is shaped only when no request is waiting, and is shown plain until
//! its texture is ready.

mod baking;
mod clicks;
mod request;

use std::sync::Arc;
use std::time::{Duration, Instant};

use nalgebra::Vector3;
pub use request::{Click, ClickTool, Editing, Preview, Request, SHAPING};

use super::open_scan::OpenScan;
use super::showing::Showing;
use super::snapshot::{Mailbox, Severity};
use crate::finish::{Choices, Edit, Finishing, Spot, Surroundings};
use crate::map::PickedJoin;
use crate::model::volume::Part;
use crate::progress::stage;
use crate::scanner::exporting::{Baked, NO_COLOUR};
use crate::{Error, Result, Scanner, Surface};
use baking::Baking;
use clicks::{Hit, Outcome};
use request::FragmentChoice;

/// How often to look whether the texture is ready.
const POLL: Duration = Duration::from_millis(100);

/// Which model a surface is of. Any frame or correction makes another.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    fragment: Option<usize>,
    frames: usize,
    corrections: usize,
}

impl Version {
    fn of(scanner: &Scanner, choices: &Choices) -> Self {
        Self { fragment: choices.fragment, frames: scanner.frames(), corrections: scanner.corrections() }
    }
}

/// All that the view depends on.
#[derive(PartialEq)]
struct Wish {
    version: Version,
    finishing: Finishing,
    texture: bool,
}

#[derive(Default)]
pub struct Editor {
    is_open: bool,
    raw: Option<(Version, Surface)>,
    /// What the view was last made for, unless that is to be tried again.
    attempted: Option<Wish>,
    is_outdated: bool,
    baking: Option<(Version, Baking)>,
    /// The last texture is kept, for an export and for when an edit is undone.
    baked: Option<(Version, Arc<Baked>)>,
    picks: Vec<Spot>,
    /// Each with its fragment.
    join_points: Vec<(usize, Vector3<f32>)>,
    handled: usize,
}

impl Editor {
    /// Forgets the scan. The window may still be showing Finish, for the next one.
    pub fn start_over(&mut self) {
        *self = Self { is_open: self.is_open, handled: self.handled, ..Self::default() };
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Three points on each of two fragments, once the user has picked them all.
    pub fn take_picked_join(&mut self) -> Option<PickedJoin> {
        let [(first, a), (_, b), (_, c), (second, d), (_, e), (_, f)] = self.join_points[..] else {
            return None;
        };
        self.join_points.clear();
        Some(PickedJoin { fragments: [first, second], points: [[a, b, c], [d, e, f]] })
    }

    /// The first three points are on one fragment, and the rest on another.
    fn add_join_point(&mut self, fragment: usize, at: Vector3<f32>, mailbox: &Mailbox) {
        let count = self.join_points.len();
        if count == 3 && self.join_points[0].0 == fragment {
            return mailbox
                .tell(Severity::Note, "Now choose the other part, and click the same three points on it");
        }
        if self.join_points[count / 3 * 3..].iter().any(|&(own, _)| own != fragment) {
            self.join_points.truncate(count / 3 * 3);
        }
        self.join_points.push((fragment, at));
    }

    pub fn handle(
        &mut self,
        request: Request,
        scan: &mut OpenScan,
        showing: &mut Showing,
        mailbox: &Mailbox,
    ) -> Result<()> {
        self.handled += 1;
        if self.is_outdated {
            self.attempted = None;
        }
        let scanner = &mut scan.scanner;
        let done_before = scanner.recipe().done;
        match request {
            Request::Open => self.is_open = true,
            Request::Close => {
                *self = Self { handled: self.handled, baked: self.baked.take(), ..Self::default() };
                showing.model_changed();
            }
            Request::Apply(edit) => {
                if matches!(edit, Edit::Fragment(_) | Edit::DeleteFragment { .. }) {
                    self.picks.clear();
                }
                scanner.edit(edit);
            }
            Request::Undo if self.picks.is_empty() => scanner.undo_edit(),
            Request::Undo => self.picks.truncate(self.picks.len() - 1),
            Request::Redo => scanner.redo_edit(),
            Request::Click(click) => self.click(&click, scanner, showing, mailbox)?,
            Request::Complete(kind) => {
                if let Some(edit) =
                    clicks::measurement(kind, &std::mem::take(&mut self.picks), &scanner.choices())
                {
                    scanner.edit(edit);
                }
            }
            Request::DropPicks => {
                self.picks.clear();
                self.join_points.clear();
            }
            Request::Update => {}
        }
        if scanner.recipe().done != done_before {
            scan.is_unsaved = true;
        }
        Ok(())
    }

    fn click(
        &mut self,
        click: &Click,
        scanner: &mut Scanner,
        showing: &Showing,
        mailbox: &Mailbox,
    ) -> Result<()> {
        let Some(surface) = showing.hit(click.ray) else { return Ok(()) };
        let [origin, direction] = click.ray;
        let tolerance_m = click.tolerance * (surface.at - origin).norm();
        let choices = scanner.choices();
        let voxel_m = scanner.voxel_m();
        let raw = self.raw(scanner, &choices)?;
        let surroundings = Surroundings::of(raw, surface.at, tolerance_m, voxel_m);
        match clicks::outcome(click.tool, &Hit { surface, surroundings, direction, voxel_m }) {
            Outcome::Edit(edit) => scanner.edit(edit),
            Outcome::Advice(text) => mailbox.tell(Severity::Note, text),
            Outcome::JoinPoint(at) => self.add_join_point(choices.fragment.unwrap_or_default(), at, mailbox),
            Outcome::Pick(kind, spot) => {
                self.picks.push(spot);
                if self.picks.len() == *kind.points().end()
                    && let Some(edit) = clicks::measurement(kind, &std::mem::take(&mut self.picks), &choices)
                {
                    scanner.edit(edit);
                }
            }
        }
        Ok(())
    }

    fn raw(&mut self, scanner: &mut Scanner, choices: &Choices) -> Result<&Surface> {
        let version = Version::of(scanner, choices);
        let raw = match self.raw.take() {
            Some(raw) if raw.0 == version => raw,
            _ => (version, scanner.raw_surface(choices.fragment, false)?),
        };
        Ok(&self.raw.insert(raw).1)
    }

    /// When there is next something to look at.
    pub fn wakes_at(&self) -> Option<Instant> {
        self.baking.as_ref().map(|_| Instant::now() + POLL)
    }

    /// The last texture, for an export. One that is not ready is given up until the export is done.
    pub fn lend_texture(&mut self, scanner: &Scanner) -> Option<Arc<Baked>> {
        if self.baking.take().is_some() {
            self.attempted = None;
        }
        let (version, baked) = self.baked.as_ref()?;
        (*version == Version::of(scanner, &scanner.choices())).then_some(baked.clone())
    }

    /// Keeps the texture that an export made, so that the view need not make it again.
    pub fn keep_texture(&mut self, scanner: &Scanner, baked: Arc<Baked>) {
        self.baked = Some((Version::of(scanner, &scanner.choices()), baked));
    }

    /// Brings the view up to date with the recipe.
    pub fn refresh(&mut self, scanner: &mut Scanner, showing: &mut Showing, mailbox: &Mailbox) {
        if !self.is_open {
            return;
        }
        let choices = scanner.choices();
        let wish = Wish {
            version: Version::of(scanner, &choices),
            finishing: choices.finishing.clone(),
            texture: choices.texture,
        };
        let outcome = if self.attempted.as_ref() == Some(&wish) {
            self.take_texture(showing)
        } else {
            self.attempted = Some(wish);
            self.is_outdated = false;
            self.baking = None;
            self.publish(scanner, mailbox);
            self.shape(scanner, &choices, showing, mailbox)
        };
        if let Err(error) = outcome {
            self.is_outdated = true;
            if !matches!(error, Error::Cancelled) {
                mailbox.complain(&error);
            }
        }
        self.publish(scanner, mailbox);
    }

    fn shape(
        &mut self,
        scanner: &mut Scanner,
        choices: &Choices,
        showing: &mut Showing,
        mailbox: &Mailbox,
    ) -> Result<()> {
        let is_as_scanned = choices.finishing == Finishing::default() && !choices.texture;
        if is_as_scanned && choices.fragment == scanner.map().atlas().current_fragment() {
            showing.model_changed();
            return Ok(());
        }
        mailbox.working(SHAPING, || {
            let raw = stage(0.0..0.2, || self.raw(scanner, choices).cloned())?;
            let mut shaped = stage(0.2..0.9, || scanner.shape(raw, choices.fragment, &choices.finishing))?;
            if shaped.surface.triangles.is_empty() {
                shaped.warnings.push("nothing is left of the model. Undo brings it back".into());
            }
            let preview = Preview {
                placed_from_scan: shaped.placed_from_scan,
                is_upright: scanner.stands_upright(choices),
                volume_m3: shaped.volume_m3(),
            };
            mailbox.warn_of(shaped.warnings);
            showing.show_preview(Part::split(&shaped.surface, None), preview);
            if !choices.texture {
                return Ok(());
            }

            let version = Version::of(scanner, choices);
            if let Some((_, baked)) =
                self.baked.as_ref().filter(|(own, baked)| *own == version && baked.plain == shaped.surface)
            {
                showing.show_textured(&baked.textured);
                return Ok(());
            }
            scanner.refuse_large_texture(shaped.surface.triangles().len())?;
            let photos = stage(0.9..1.0, || scanner.photos(choices.fragment, &shaped.placed_from_scan))?;
            mailbox.warn_of(Vec::from_iter(scanner.photographs_warning()));
            if photos.is_empty() {
                mailbox.tell(Severity::Note, NO_COLOUR);
            } else {
                self.baking = Some((version, Baking::start(shaped.surface, photos)?));
            }
            Ok(())
        })
    }

    fn take_texture(&mut self, showing: &mut Showing) -> Result<()> {
        let Some((version, baking)) = &self.baking else { return Ok(()) };
        let Some(outcome) = baking.outcome() else { return Ok(()) };
        let version = *version;
        self.baking = None;
        let baked = outcome?;
        showing.show_textured(&baked.textured);
        self.baked = Some((version, Arc::new(baked)));
        Ok(())
    }

    pub fn publish(&self, scanner: &Scanner, mailbox: &Mailbox) {
        let recipe = scanner.recipe();
        let atlas = scanner.map().atlas();
        let left = recipe.fragments(atlas);
        let describe = |(index, keyframe): (usize, usize)| FragmentChoice {
            keyframe,
            number: index + 1,
            keyframes: atlas.keyframes_in(keyframe),
            frames: atlas.path.iter().filter(|step| atlas.fragment_of(step) == keyframe).count(),
        };
        let editing = Editing {
            choices: Arc::new(scanner.choices()),
            can_undo: recipe.can_undo() || !self.picks.is_empty(),
            can_redo: recipe.can_redo(),
            handled: self.handled,
            fragments: atlas
                .fragments()
                .into_iter()
                .enumerate()
                .filter(|(_, own)| left.contains(own))
                .map(describe)
                .collect(),
            picks: self.picks.clone(),
            join_points: self.join_points.clone(),
            baking: self.baking.as_ref().map(|(_, baking)| baking.progress.clone()),
            is_outdated: self.is_outdated,
        };
        mailbox.update(|snapshot| snapshot.scan.editing = editing);
    }
}
