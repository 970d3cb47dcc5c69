//! Parses room codes and replay ids, typed alone or pasted as part of a link.

/// The number of digits in a watch code. A join code has nine.
pub const WATCH_CODE_LENGTH: usize = 18;

#[derive(Debug, PartialEq, Eq)]
pub struct ParsedLink<'a> {
    /// The text before the page path, if the input is a link.
    pub server: Option<&'a str>,
    /// The room code or replay id, without spaces.
    pub id: String,
    /// True for a watch link or a watch code.
    pub is_watch_only: bool,
}

pub fn parse_link(text: &str) -> ParsedLink<'_> {
    let text = text.trim_ascii();
    // The last marker is used, because the server's own path prefix may contain one.
    let marker = (0..text.len()).rev().find_map(|start| {
        let is_at_start = |marker: &&str| text.as_bytes()[start..].starts_with(marker.as_bytes());
        Some((start, ["/r/", "/watch/", "/replay/"].into_iter().find(is_at_start)?))
    });
    let suffix = marker.map_or(text, |(start, marker)| &text[start + marker.len()..]);
    let segment = suffix.chars().take_while(|character| !matches!(character, '/' | '?' | '#'));
    let id: String = segment
        .filter(|character| character.is_ascii_alphanumeric() || matches!(character, '-' | '_'))
        .collect();
    let is_watch_code = id.bytes().filter(u8::is_ascii_digit).count() == WATCH_CODE_LENGTH;
    ParsedLink {
        server: marker.map(|(start, _)| &text[..start]),
        id,
        is_watch_only: is_watch_code || matches!(marker, Some((_, "/watch/"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_and_links_are_parsed() {
        for (text, server, id, is_watch_only) in [
            ("123 456 789", None, "123456789", false),
            ("123456789 123456789", None, "123456789123456789", true),
            ("https://club.test/r/123456789?x", Some("https://club.test"), "123456789", false),
            (" https://club.test/r/games/watch/123/", Some("https://club.test/r/games"), "123", true),
            ("積み/replay/1e84#t", Some("積み"), "1e84", false),
        ] {
            assert_eq!(parse_link(text), ParsedLink { server, id: id.into(), is_watch_only });
        }
    }
}
