//! Where a flat's rooms, doors and windows are. Places are x and z in metres.

use fastrand::Rng;
use nalgebra::Vector2;

pub type Place = Vector2<f32>;

pub const PARTITION_M: f32 = 0.12;
const DOOR_HEIGHT_M: f32 = 2.05;

pub struct Chamber {
    /// The inner faces' corners, counter-clockwise with z up the page.
    pub corners: Vec<Place>,
    /// Where the walker stands to look round.
    pub middle: Place,
}

/// A door or a window. Its ends are on the middle of a partition, or on an outer wall's inner face.
#[derive(Clone, Copy)]
pub struct Hole {
    pub ends: [Place; 2],
    /// Its bottom and its top.
    pub heights_m: [f32; 2],
}

impl Hole {
    pub fn middle(&self) -> Place {
        (self.ends[0] + self.ends[1]) / 2.0
    }

    pub fn is_door(&self) -> bool {
        self.heights_m[0] == 0.0
    }
}

pub struct Layout {
    pub seed: u64,
    pub height_m: f32,
    /// The corridor, two rooms north of it from west to east, and then the rooms south of it likewise.
    pub chambers: Vec<Chamber>,
    /// The door between the northern rooms, then each room's door to the corridor, then the windows.
    pub holes: Vec<Hole>,
}

fn between(random: &mut Rng, least: f32, most: f32) -> f32 {
    least + (most - least) * random.f32()
}

fn chamber(corners: &[[f32; 2]], middle: [f32; 2]) -> Chamber {
    Chamber { corners: corners.iter().copied().map(Place::from).collect(), middle: middle.into() }
}

fn rectangle([west, east]: [f32; 2], [south, north]: [f32; 2]) -> Chamber {
    chamber(
        &[[west, south], [east, south], [east, north], [west, north]],
        [(west + east) / 2.0, (south + north) / 2.0],
    )
}

impl Layout {
    pub fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let width = between(random, 9.6, 11.4);
        let corridor = between(random, 1.2, 1.6);
        let north = [corridor + PARTITION_M, corridor + PARTITION_M + between(random, 3.8, 4.6)];
        let south = [-PARTITION_M - between(random, 3.4, 4.2), -PARTITION_M];
        let split = width * between(random, 0.44, 0.54);
        let skew = between(random, 0.5, 1.0);
        let skewed = [
            [split + PARTITION_M, north[0]],
            [width, north[0]],
            [width - skew, north[1]],
            [split + PARTITION_M, north[1]],
        ];
        let mut chambers = vec![
            rectangle([0.0, width], [0.0, corridor]),
            rectangle([0.0, split], north),
            chamber(&skewed, [(split + width - skew / 2.0) / 2.0, (north[0] + north[1]) / 2.0]),
        ];

        let shares: &[f32] = if random.bool() { &[0.5, 1.0] } else { &[0.4, 0.7, 1.0] };
        let mut west = 0.0;
        for &share in shares {
            let east = if share < 1.0 { width * (share + between(random, -0.02, 0.02)) } else { width };
            chambers.push(rectangle([west, east], south));
            west = east + PARTITION_M;
        }
        // A shaft takes the outer corner of the first southern room.
        let notch = Place::new(between(random, 0.7, 1.1), south[0] + between(random, 0.7, 1.1));
        chambers[3].corners[0] = Place::new(notch.x, south[0]);
        chambers[3].corners.extend([Place::new(0.0, notch.y), notch]);
        chambers[3].middle += Place::new(0.2, 0.15);

        let door = |random: &mut Rng, middle: Place, along: Place| {
            let half = along * between(random, 0.38, 0.48);
            Hole { ends: [middle - half, middle + half], heights_m: [0.0, DOOR_HEIGHT_M] }
        };
        let connecting =
            Place::new(split + PARTITION_M / 2.0, chambers[1].middle.y + between(random, -0.6, 0.6));
        let mut holes = vec![door(random, connecting, Place::y())];
        for chamber in &chambers[1..] {
            let z = if chamber.middle.y > 0.0 { corridor + PARTITION_M / 2.0 } else { -PARTITION_M / 2.0 };
            let middle = Place::new(chamber.middle.x + between(random, -0.5, 0.5), z);
            holes.push(door(random, middle, Place::x()));
        }
        for chamber in &chambers[1..] {
            let z = if chamber.middle.y > 0.0 { north[1] } else { south[0] };
            let middle = chamber.middle.x + between(random, 0.0, 0.3);
            let half = between(random, 0.45, 0.75);
            let heights_m = [between(random, 0.85, 1.0), between(random, 2.0, 2.15)];
            holes
                .push(Hole { ends: [Place::new(middle - half, z), Place::new(middle + half, z)], heights_m });
        }
        Self { seed, height_m: between(random, 2.45, 2.85), chambers, holes }
    }
}
