use super::*;

fn texts(messages: &Messages) -> Vec<&str> {
    messages.lines.iter().map(|line| line.text.as_str()).collect()
}

#[test]
fn a_note_gives_way_to_the_next_but_a_warning_stays() {
    let mut messages = Messages::default();
    messages.tell(Severity::Note, "Saved a");
    messages.tell(Severity::Warning, "a.bag is cut off");
    assert_eq!(texts(&messages), ["Saved a", "a.bag is cut off"]);
    messages.tell(Severity::Note, "Saved b");
    assert_eq!(texts(&messages), ["a.bag is cut off", "Saved b"]);
}

#[test]
fn only_the_newest_few_are_shown_and_none_twice() {
    let mut messages = Messages::default();
    for text in ["one", "two", "three", "four", "three"] {
        messages.tell(Severity::Error, text);
    }
    assert_eq!(texts(&messages), ["Two", "Four", "Three"]);
}
