//! Feeds the scanner frames from memory and follows its pose: `cargo run --release --example from_memory`.
//!
//! The images here are computed, of the corner of a room. A program with a camera of its own would copy them from
//! its driver, and call `scanner.set_schedule(Schedule::Live)` first.

use depthloom::{Config, Frame, Pinhole, Scanner};

const CAMERA: Pinhole = Pinhole { width: 320, height: 240, fx: 260.0, fy: 260.0, cx: 159.5, cy: 119.5 };
/// The wall on the right, the floor and the wall ahead are at these x, y and z, in metres.
const CORNER: [f64; 3] = [0.7, 0.5, 2.0];
const STEP_M: f64 = 0.01;

/// What a camera sees from `x_m` along the x axis: depth in millimetres, and RGB bytes.
fn images(x_m: f64) -> (Vec<u16>, Vec<u8>) {
    let mut depth = Vec::new();
    let mut rgb = Vec::new();
    for row in 0..CAMERA.height {
        for column in 0..CAMERA.width {
            let right = (column as f64 - CAMERA.cx) / CAMERA.fx;
            let down = (row as f64 - CAMERA.cy) / CAMERA.fy;
            let mut z = CORNER[2];
            if right > 0.0 {
                z = z.min((CORNER[0] - x_m) / right);
            }
            if down > 0.0 {
                z = z.min(CORNER[1] / down);
            }
            let pattern = (9.0 * (x_m + right * z)).sin() + (9.0 * down * z).sin() + (9.0 * z).sin();
            depth.push((z * 1000.0).round() as u16);
            rgb.extend([(128.0 + 40.0 * pattern) as u8; 3]);
        }
    }
    (depth, rgb)
}

fn main() -> depthloom::Result<()> {
    let mut scanner = Scanner::new(&Config::default())?;
    for index in 0..30 {
        let x_m = STEP_M * f64::from(index);
        let (depth, rgb) = images(x_m);
        let frame = Frame::from_units(f64::from(index) / 30.0, CAMERA, depth, 0.001)?;
        scanner.process(&frame.with_colour(CAMERA.width, CAMERA.height, &rgb)?)?;
        match scanner.pose() {
            Some(pose) => {
                println!("the camera is at x = {x_m:.3} m, and was found at {:.3?}", pose.position())
            }
            None => println!("the camera is lost"),
        }
    }
    scanner.finish()?;
    println!("{} triangles", scanner.mesh()?.triangles().len());
    Ok(())
}
