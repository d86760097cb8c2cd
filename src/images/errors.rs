//! The messages that the decoders share.

pub fn damaged(cause: impl std::fmt::Display) -> String {
    let cause = cause.to_string();
    let cause = cause.trim().trim_matches('"');
    format!("the image is damaged or cut off ({cause}). Copy it again from the original, or remove it")
}

/// This is for a whole file that uses a part of its format which the decoder lacks.
pub fn unsupported(what: impl std::fmt::Display) -> String {
    format!("this kind of image is not supported ({what}). Save it as PNG")
}

/// Adds the remedy to a sentence that says why an image cannot hold depth.
pub fn not_depth(problem: &str) -> String {
    format!(
        "{problem}. Depth must be one channel of 16-bit integers or of floats: export the sensor's raw depth again"
    )
}

/// Says why an image with these samples cannot hold depth.
pub fn wrong_samples(bits: u8, channels: usize) -> String {
    not_depth(&match channels {
        1 => format!("this image is {bits}-bit grey, which is a preview of depth at best"),
        _ => format!(
            "this image is {bits}-bit with {channels} channels, so it is a colour picture or a colour map of depth"
        ),
    })
}

pub fn not_colour(format: &str) -> String {
    format!("{format} files are read only as depth. Save colour as PNG, JPEG, PPM or TIFF")
}
