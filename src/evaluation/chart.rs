//! Lines on a pair of axes, as SVG.

use std::io::{self, Write};

/// An axis has about one tick in this many pixels.
const TICK_SPACING: f64 = 80.0;

pub struct Axis {
    pub label: String,
    /// The values at its two ends. The second is the greater.
    pub range: [f64; 2],
}

pub struct Chart {
    /// The top left corner in pixels.
    pub corner: [f64; 2],
    pub size: [f64; 2],
    /// The first runs to the right, and the second upwards.
    pub axes: [Axis; 2],
}

/// Writes text with its `anchor` (start, middle or end) at a pixel. Whatever it holds stays text.
pub fn text(out: &mut dyn Write, [x, y]: [f64; 2], anchor: &str, words: &str) -> io::Result<()> {
    write!(out, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">"#)?;
    for character in words.chars() {
        match character {
            '&' | '<' | '>' => write!(out, "&#{};", u32::from(character))?,
            // XML cannot hold these, even escaped.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => write!(out, "{}", char::REPLACEMENT_CHARACTER)?,
            _ => write!(out, "{character}")?,
        }
    }
    writeln!(out, "</text>")
}

/// Writes a line through pixels. One pixel alone shows as a dot.
pub fn line(out: &mut dyn Write, pixels: &[[f64; 2]], colour: &str, width: f64) -> io::Result<()> {
    write!(out, r#"<polyline fill="none" stroke="{colour}" stroke-width="{width}" points=""#)?;
    for [x, y] in pixels.iter().take(1).chain(pixels) {
        write!(out, "{x:.1},{y:.1} ")?;
    }
    writeln!(out, r#""/>"#)
}

/// Round values in `range`, for an axis of this many pixels, each with its text.
pub fn ticks([from, to]: [f64; 2], pixels: f64) -> Vec<(f64, String)> {
    let rough = (to - from) * TICK_SPACING / pixels;
    let power = 10f64.powf(rough.log10().floor());
    let step =
        power * [1.0, 2.0, 5.0].into_iter().find(|factor| 1.5 * factor * power >= rough).unwrap_or(10.0);
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    let first = (from / step).ceil();
    // The count is bounded, since far from zero a step can be too small to change a value.
    let values = (0..pixels as usize / 20).map(|index| (first + index as f64) * step);
    values.take_while(|&value| value <= to).map(|value| (value, format!("{value:.decimals$}"))).collect()
}

impl Chart {
    pub fn pixel(&self, values: [f64; 2]) -> [f64; 2] {
        let [across, up] = [0, 1].map(|axis| {
            let [from, to] = self.axes[axis].range;
            self.size[axis] * (values[axis] - from) / (to - from)
        });
        [self.corner[0] + across, self.corner[1] + self.size[1] - up]
    }

    /// Writes the title, the grid, the border, and the axes' numbers and labels.
    pub fn write_frame(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let [left, top] = self.corner;
        let right = left + self.size[0];
        let bottom = top + self.size[1];
        let [across, up] = &self.axes;
        for (value, number) in ticks(across.range, self.size[0]) {
            let [x, _] = self.pixel([value, 0.0]);
            line(out, &[[x, top], [x, bottom]], "#e4e7ec", 1.0)?;
            text(out, [x, bottom + 18.0], "middle", &number)?;
        }
        // Numbers that are stacked need less room than those side by side.
        for (value, number) in ticks(up.range, 1.5 * self.size[1]) {
            let [_, y] = self.pixel([0.0, value]);
            line(out, &[[left, y], [right, y]], "#e4e7ec", 1.0)?;
            text(out, [left - 8.0, y + 4.0], "end", &number)?;
        }
        let border = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
        line(out, &border, "#8a93a3", 1.0)?;
        text(out, [left, top - 10.0], "start", title)?;
        text(out, [(left + right) / 2.0, bottom + 38.0], "middle", &across.label)?;
        writeln!(out, r#"<g transform="rotate(-90)">"#)?;
        text(out, [-(top + bottom) / 2.0, left - 66.0], "middle", &up.label)?;
        writeln!(out, "</g>")
    }
}
