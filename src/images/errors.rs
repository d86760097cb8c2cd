//! The messages that the decoders share.

pub fn damaged(cause: impl std::fmt::Display) -> String {
    let cause = cause.to_string();
    format!("the image is damaged ({}). Copy it again from the original, or remove it", cause.trim())
}

/// Adds the remedy to a sentence that says why an image cannot hold depth.
pub fn not_depth(problem: &str) -> String {
    format!("{problem}. Depth must be a 16-bit, single-channel PNG: export the sensor's raw depth again")
}
