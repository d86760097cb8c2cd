//! When each action can be taken, and how its button looks.

use crate::session::{Playback, Snapshot};
use crate::viewer::actions::{Action, ButtonState};
use crate::viewer::choices::{Form, Step, Viewpoint};
use crate::viewer::memory::Memory;

/// All that the buttons depend on.
pub struct Situation<'a> {
    pub snapshot: &'a Snapshot,
    pub memory: &'a Memory,
    pub step: Step,
    pub viewpoint: Viewpoint,
    pub is_choosing_source: bool,
    pub is_filming: bool,
    pub shows_plan: bool,
}

impl Situation<'_> {
    pub fn state_of(&self, action: Action) -> ButtonState {
        ButtonState {
            is_enabled: self.is_enabled(action),
            is_on: self.is_on(action),
            name: self.name(action),
        }
    }

    fn is_enabled(&self, action: Action) -> bool {
        let snapshot = self.snapshot;
        let scan = &snapshot.scan;
        let is_idle = snapshot.is_alive() && snapshot.working.is_none();
        let is_camera = snapshot.camera.is_some();
        match action {
            Action::Record | Action::Forward | Action::Play | Action::Back if self.step != Step::Scan => {
                false
            }
            Action::View(Viewpoint::Follow | Viewpoint::FirstPerson) => self.step == Step::Scan,
            Action::Save | Action::Join => is_idle && scan.frames > 0,
            Action::Go(Step::Finish | Step::Export) => snapshot.is_alive() && scan.frames > 0,
            Action::Turntable => !scan.parts.is_empty() && !self.is_filming,
            Action::Record | Action::Forward => snapshot.has_frames(),
            Action::Play => snapshot.has_frames() || (is_idle && !is_camera && scan.moment.is_some()),
            Action::Back => !is_camera && scan.moment.is_some_and(|moment| moment.index > 0),
            Action::Reset => snapshot.is_alive(),
            Action::Undo if self.step == Step::Scan => snapshot.can_undo,
            Action::Undo => scan.editing.can_undo,
            Action::Redo => self.step != Step::Scan && scan.editing.can_redo,
            Action::Draw(Form::Raycast) => !scan.is_preview(),
            _ => true,
        }
    }

    fn is_on(&self, action: Action) -> Option<bool> {
        match action {
            Action::ChooseSource => Some(self.is_choosing_source),
            Action::Go(step) => Some(step == self.step && !self.is_choosing_source),
            Action::Draw(form) => Some(form == self.memory.form.possible_for(&self.snapshot.scan)),
            Action::Shade(shading) => Some(shading == self.memory.shading),
            Action::View(viewpoint) => Some(viewpoint == self.viewpoint),
            Action::Plan => Some(self.shows_plan),
            Action::Toggle(pane) => Some(self.memory.is_open(pane)),
            // The button stands out while the scan waits for it.
            Action::Play if self.snapshot.playback == Playback::Paused => Some(true),
            _ => None,
        }
    }

    fn name(&self, action: Action) -> Option<&'static str> {
        let snapshot = self.snapshot;
        match action {
            Action::Play if snapshot.playback == Playback::Playing => Some("Pause"),
            Action::Play if snapshot.camera.is_some() => Some("Start"),
            Action::Play if snapshot.playback == Playback::Finished => Some("Replay"),
            Action::Record if snapshot.recording.is_some() => Some("Stop recording"),
            Action::Theme if self.memory.is_light => Some("Dark theme"),
            _ => None,
        }
    }
}
