//! Dividing a storey's free space at its walls and doorways.

use std::collections::VecDeque;

use super::faces::{Face, STRETCH_M, Stretch};
use super::free_space::{CELL_M, FreeSpace, Lattice};
use super::line::Place;
use super::storeys::Storey;

/// A passage that is narrower than twice this many cells joins no two spaces.
const NECK_CELLS: u8 = 7;
const MIN_SPACE_M2: f64 = 0.7;
/// The camera was in a space if this many sweeps were taken there.
const MIN_VISITS: usize = 3;
const NO_SPACE: u16 = u16::MAX;

pub struct Space {
    pub is_visited: bool,
    pub cells: Vec<usize>,
}

pub struct Spaces {
    pub lattice: Lattice,
    pub all: Vec<Space>,
    labels: Vec<u16>,
}

impl Spaces {
    pub fn of(storey: &Storey, free: &FreeSpace, faces: &[Face]) -> Self {
        let lattice = free.lattice;
        let mut is_open: Vec<bool> = (0..lattice.cells()).map(|cell| free.is_free(cell)).collect();
        for face in faces {
            bar(face, &lattice, &mut is_open);
        }
        let clearances = clearances(&lattice, &is_open);
        let mut spaces = Self { lattice, all: Vec::new(), labels: vec![NO_SPACE; lattice.cells()] };
        for cell in 0..lattice.cells() {
            if clearances[cell] > NECK_CELLS
                && spaces.labels[cell] == NO_SPACE
                && spaces.all.len() < usize::from(NO_SPACE)
            {
                spaces.labels[cell] = spaces.all.len() as u16;
                spaces.all.push(Space { is_visited: false, cells: vec![cell] });
                spaces.flood([cell].into(), usize::MAX, |cell| clearances[cell] > NECK_CELLS);
            }
        }
        // The spaces grow back into their corners, all at once so that each gets what is nearest to it.
        let cores = spaces.all.iter().flat_map(|space| space.cells.iter().copied()).collect();
        spaces.flood(cores, 3 * usize::from(NECK_CELLS), |cell| is_open[cell]);

        let mut visits = vec![0; spaces.all.len()];
        for vantage in &storey.vantages {
            if let Some(space) = spaces.space_at(&vantage.world_from_camera.translation.vector.xz()) {
                visits[space] += 1;
            }
        }
        for (space, visits) in spaces.all.iter_mut().zip(visits) {
            if space.cells.len() as f64 * CELL_M * CELL_M < MIN_SPACE_M2 {
                space.cells.clear();
            }
            space.is_visited = visits >= MIN_VISITS && !space.cells.is_empty();
        }
        spaces
    }

    fn flood(&mut self, mut front: VecDeque<usize>, steps: usize, admits: impl Fn(usize) -> bool) {
        for _ in 0..steps {
            if front.is_empty() {
                return;
            }
            for cell in std::mem::take(&mut front) {
                let label = self.labels[cell];
                for other in self.lattice.neighbours(cell) {
                    if self.labels[other] == NO_SPACE && admits(other) {
                        self.labels[other] = label;
                        self.all[usize::from(label)].cells.push(other);
                        front.push_back(other);
                    }
                }
            }
        }
    }

    pub fn space_at(&self, at: &Place) -> Option<usize> {
        Some(self.labels[self.lattice.cell_at(at)?]).filter(|&label| label != NO_SPACE).map(usize::from)
    }
}

/// Closes the cells along a face's walls and doorways.
fn bar(face: &Face, lattice: &Lattice, is_open: &mut [bool]) {
    for (index, _) in face.stretches.iter().enumerate().filter(|(_, stretch)| **stretch != Stretch::Nothing) {
        for (step, behind_m) in (0..4).flat_map(|step| [(step, 0.0), (step, CELL_M / 2.0), (step, CELL_M)]) {
            let at = face.line.at((index as f64 + f64::from(step) / 4.0) * STRETCH_M, -behind_m);
            if let Some(cell) = lattice.cell_at(&at) {
                is_open[cell] = false;
            }
        }
    }
}

/// How many steps each cell is from one that is not open, up to a little more than a neck.
fn clearances(lattice: &Lattice, is_open: &[bool]) -> Vec<u8> {
    let mut clearances: Vec<u8> =
        is_open.iter().map(|&is_open| if is_open { NECK_CELLS + 1 } else { 0 }).collect();
    for cell in (0..is_open.len()).chain((0..is_open.len()).rev()) {
        if clearances[cell] > 1 {
            clearances[cell] =
                lattice.neighbours(cell).map(|other| clearances[other] + 1).fold(clearances[cell], u8::min);
        }
    }
    clearances
}
