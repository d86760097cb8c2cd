//! The flags that `export` and `render` add to a scan's saved recipe.

use nalgebra::Vector3;

use crate::finish::{Choice, Choices, MAX_NEIGHBOURS};
use crate::geometry::Extent;
use crate::{Result, Scanner};

#[derive(clap::Args)]
#[command(next_help_heading = "Finishing, on top of what was saved with the scan")]
pub struct Flags {
    /// Ignore the finishing that was saved with the scan
    #[arg(long)]
    raw: bool,
    /// Take the N-th largest of the fragments that are not joined
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    fragment: Option<u32>,
    /// Bake a texture from the photographs
    #[arg(long)]
    texture: bool,
    /// Remove the table or floor that an object stands on, and all under it
    #[arg(long)]
    remove_floor: bool,
    /// Leave out surface with less weight, in close frontal views
    #[arg(long, value_name = "WEIGHT", value_parser = positive)]
    min_weight: Option<f32>,
    /// Put the floor at height 0 and square the walls with the axes
    #[arg(long)]
    level: bool,
    /// Keep what is between two corners, in the metres and axes of a .ply export (y is down)
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = corners, allow_hyphen_values = true)]
    crop: Option<Extent>,
    /// Remove points whose neighbours are this many sigmas further away than usual [alone: 3]
    #[arg(long, value_name = "SIGMAS", value_parser = positive, num_args = 0..=1, default_missing_value = "3")]
    remove_outliers: Option<f32>,
    /// Remove pieces with less area [alone: 0.01]
    #[arg(long, value_name = "SQUARE_METRES", value_parser = positive, num_args = 0..=1, default_missing_value = "0.01")]
    remove_pieces: Option<f32>,
    /// Move each point onto the plane of its K nearest [alone: 16]
    #[arg(long, value_name = "K", value_parser = neighbours, num_args = 0..=1, default_missing_value = "16")]
    smooth: Option<usize>,
    /// Take each normal from the plane of the K nearest points [alone: 16]
    #[arg(long, value_name = "K", value_parser = neighbours, num_args = 0..=1, default_missing_value = "16")]
    normals: Option<usize>,
    /// Close holes up to this wide [alone: 0.1]
    #[arg(long, value_name = "METRES", value_parser = positive, num_args = 0..=1, default_missing_value = "0.1")]
    fill_holes: Option<f32>,
    /// Close the model into a watertight solid
    #[arg(long)]
    solid: bool,
    /// Decimate to at most N triangles
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(4..))]
    triangles: Option<u32>,
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite() && *value > 0.0).ok_or("give a number above 0")
}

fn neighbours(text: &str) -> Result<usize, String> {
    text.parse()
        .ok()
        .filter(|count| (3..=MAX_NEIGHBOURS).contains(count))
        .ok_or(format!("give 3 to {MAX_NEIGHBOURS} neighbours"))
}

fn corners(text: &str) -> Result<Extent, &'static str> {
    const EXPECTED: &str = "give six numbers with commas between them";
    let mut numbers = Vec::new();
    for word in text.split(',') {
        match word.trim().parse::<f32>() {
            Ok(number) if !number.is_nan() => numbers.push(number),
            _ => return Err(EXPECTED),
        }
    }
    if numbers.len() != 6 {
        return Err(EXPECTED);
    }
    Extent::of(numbers.chunks(3).map(Vector3::from_row_slice)).ok_or(EXPECTED)
}

impl Flags {
    /// The saved recipe, for the fragment that is asked for.
    pub fn saved_choices(&self, scanner: &Scanner) -> Result<Choices> {
        scanner.choices_for(self.fragment.map(|number| number as usize), self.raw)
    }

    /// A flag replaces the recipe's amount for the same step.
    pub fn add_to(&self, choices: &mut Choices) {
        let amounts = [
            (Choice::Level, self.level.then_some(1.0)),
            (Choice::RemoveFloor, self.remove_floor.then_some(1.0)),
            (Choice::MinWeight, self.min_weight.map(f64::from)),
            (Choice::RemoveOutliers, self.remove_outliers.map(f64::from)),
            (Choice::RemovePieces, self.remove_pieces.map(f64::from)),
            (Choice::Smooth, self.smooth.map(|count| count as f64)),
            (Choice::FillHoles, self.fill_holes.map(f64::from)),
            (Choice::Solid, self.solid.then_some(1.0)),
            (Choice::Triangles, self.triangles.map(f64::from)),
            (Choice::Texture, self.texture.then_some(1.0)),
        ];
        for (choice, amount) in amounts {
            if amount.is_some() {
                choices.choose(choice, amount);
            }
        }
        choices.finishing.crop = self.crop;
        choices.finishing.normals = self.normals;
    }
}
