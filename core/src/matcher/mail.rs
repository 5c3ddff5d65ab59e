//! The domain of one bare mail address.

use super::host::{self, Hosts};
use super::{Verdict, patterns::Pattern};
use crate::Text;
use email_address::EmailAddress;

#[derive(Debug)]
pub(super) struct MailDomain(Hosts);

impl Pattern for MailDomain {
    type Subject<'a> = Text;
    const FORM: &'static str = "a domain such as \"example.com\" or \"*.example.com\", in ASCII";

    fn parse(text: &str) -> Option<MailDomain> {
        Hosts::parse(text).map(MailDomain)
    }

    fn subject(text: &str) -> Option<Text> {
        let (local, domain) = text.split_once('@')?;
        // Quotes and encoded words can hide a second address, and relays forward on % and !.
        let plain = local.is_ascii() && !local.contains(['"', '%', '!', '?', '|', '`', '$']);
        // A mailer on a command line takes these for an option or a file.
        let plain = plain && !local.starts_with(['-', '/']);
        host::name(domain).filter(|_| plain && EmailAddress::is_valid_local_part(local))
    }

    fn test(&self, domain: &Text) -> Verdict {
        Some(self.0.contains(domain))
    }

    fn covers(&self, other: &MailDomain) -> bool {
        self.0.covers(&other.0)
    }
}
