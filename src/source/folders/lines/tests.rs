use super::*;

/// Picks one of the ways in which people separate the fields of a line.
pub fn separator(random: &mut fastrand::Rng) -> &'static str {
    random.choice([" ", "\t", " , ", ";", "  "]).unwrap()
}

/// Makes a short text of the characters that mean something to the parsers.
pub fn noise(random: &mut fastrand::Rng) -> String {
    let characters: Vec<char> = "019.,;-e# \té\"[n".chars().collect();
    (0..random.usize(..24)).map(|_| *random.choice(&characters).unwrap()).collect()
}

#[test]
fn blank_lines_and_comments_are_left_out_but_counted() {
    let lines: Vec<(usize, &str)> =
        data_lines("# a\r\n 1 2 \r\n\n,;,\n  # b\n3").map(|line| (line.number, line.text)).collect();
    assert_eq!(lines, [(2, "1 2"), (6, "3")]);
}
