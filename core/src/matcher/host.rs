//! Host names, for URLs and mail addresses.

use crate::Text;

/// `example.com` itself, all names under it (`*.example.com`), or every host (`*`).
#[derive(Debug)]
pub(super) enum Hosts {
    One(Text),
    /// With its leading dot, or empty.
    EndingIn(Text),
}

impl Hosts {
    pub fn parse(text: &str) -> Option<Hosts> {
        match text.strip_prefix("*.") {
            _ if text == "*" => Some(Hosts::EndingIn(Text::default())),
            Some(domain) => name(domain).map(|domain| Hosts::EndingIn(Text::from(".") + &domain)),
            None => name(text).map(Hosts::One),
        }
    }

    pub fn contains(&self, host: &str) -> bool {
        match self {
            Hosts::One(name) => name == host,
            Hosts::EndingIn(end) => host.ends_with(end.as_str()),
        }
    }

    pub fn covers(&self, other: &Hosts) -> bool {
        match (self, other) {
            (Hosts::One(_), Hosts::EndingIn(_)) => false,
            (_, Hosts::One(name) | Hosts::EndingIn(name)) => self.contains(name),
        }
    }
}

/// A name in its one spelling. `0x7f.1` and `example.com.` reach hosts that go by other names.
pub(super) fn name(text: &str) -> Option<Text> {
    let in_label = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let label = |label: &str| !label.is_empty() && label.bytes().all(in_label);
    let numeric = text.rsplit('.').next()?.starts_with(|first: char| first.is_ascii_digit());
    (text.len() <= 253 && text.split('.').all(label) && !numeric)
        .then(|| Text::from(text).to_ascii_lowercase())
}
